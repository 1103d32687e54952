; ModuleID = '<stdin>'
source_filename = "debug-info"

@count = global i32 0, !dbg !0

define void @tick(i32 %n, ptr %p) !dbg !33 {
    #dbg_label(!40, !42)
    #dbg_declare(ptr %p, !43, !DIExpression(DW_OP_plus_uconst, 4), !42)
    #dbg_value(i32 %later, !44, !DIExpression(), !42)
  %later = add i32 %n, 1, !dbg !42
    #dbg_value(!DIArgList(i32 %later, i32 7), !44, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !45)
  store i32 %later, ptr %p, align 4, !dbg !45, !DIAssignID !47
    #dbg_assign(i32 %later, !44, !DIExpression(), !47, ptr %p, !DIExpression(), !45)
    #dbg_value(!48, !44, !DIExpression(), !45)
  ret void, !dbg !45
}

!llvm.module.flags = !{!5}
!llvm.dbg.cu = !{!6}
!types = !{!14, !16, !18, !22, !25, !26, !27, !28, !29, !30, !31, !32, !39}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "count", scope: !2, file: !3, line: 1, type: !4, isLocal: false, isDefinition: true)
!2 = !DINamespace(name: "clock", scope: null, exportSymbols: true)
!3 = !DIFile(filename: "clock.rs", directory: "/src", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef", source: "")
!4 = !DIBasicType(name: "i32", size: 32, encoding: DW_ATE_signed, flags: DIFlagLittleEndian)
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !3, producer: "hand", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !7, imports: !8, macros: !10, dwoId: 18446744073709551615, splitDebugInlining: false, nameTableKind: None, sdk: "kit")
!7 = !{!0}
!8 = !{!9}
!9 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !6, entity: !2, file: !3, line: 2)
!10 = !{!11}
!11 = !DIMacroFile(line: 1, file: !3, nodes: !12)
!12 = !{!13}
!13 = !DIMacro(type: DW_MACINFO_define, line: 3, name: "ON", value: "1")
!14 = !DICompositeType(tag: DW_TAG_structure_type, name: "Link", size: 64, align: 64, elements: !15, identifier: "link")
!15 = !{!16}
!16 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !14, baseType: !17, size: 64, offset: 8)
!17 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !14, dwarfAddressSpace: 0)
!18 = !DICompositeType(tag: DW_TAG_enumeration_type, baseType: !4, elements: !19, enumKind: DW_APPLE_ENUM_KIND_Open)
!19 = !{!20, !21}
!20 = !DIEnumerator(name: "low", value: -129)
!21 = !DIEnumerator(name: "high", value: 340282366920938463463374607431768211455, isUnsigned: true)
!22 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, elements: !23)
!23 = !{!24}
!24 = !DISubrange(count: 4, lowerBound: -1)
!25 = !DIGenericSubrange(count: 3, lowerBound: -2, stride: !DIExpression(DW_OP_push_object_address))
!26 = !DIStringType(name: "text", stringLength: !1, size: 8)
!27 = !DIFixedPointType(name: "cents", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -1, denominator: -28)
!28 = !DISubrangeType(name: "digit", size: 8, baseType: !4, lowerBound: i64 0, upperBound: i64 9)
!29 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !4, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: false, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: true, ptrAuthAuthenticatesNullValues: false)
!30 = !DIModule(scope: null, name: "Time", includePath: "/include", file: !3, line: 4, isDecl: true)
!31 = !DIObjCProperty(name: "hour", file: !3, line: 8, setter: "setHour:", getter: "hour", attributes: 3, type: !4)
!32 = !DICommonBlock(scope: !33, declaration: !1, name: "shared", file: !3, line: 9)
!33 = distinct !DISubprogram(name: "tick", linkageName: "tick", scope: !2, file: !3, line: 5, type: !34, scopeLine: 6, thisAdjustment: -8, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6, templateParams: !36, keyInstructions: true)
!34 = !DISubroutineType(cc: DW_CC_LLVM_Swift, types: !35)
!35 = !{null, !4}
!36 = !{!37, !38}
!37 = !DITemplateTypeParameter(name: "T", type: !4, defaulted: true)
!38 = !DITemplateValueParameter(name: "N", type: !4, value: i32 4)
!39 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!4, null})
!40 = !DILabel(scope: !41, name: "top", file: !3, line: 7, column: 3, isArtificial: true, coroSuspendIdx: 0)
!41 = distinct !DILexicalBlock(scope: !33, file: !3, line: 7, column: 2)
!42 = !DILocation(line: 7, column: 9, scope: !41, atomGroup: 3, atomRank: 1)
!43 = !DILocalVariable(name: "at", scope: !41, type: !4)
!44 = !DILocalVariable(name: "n", arg: 1, scope: !33, file: !3, line: 5, type: !4, align: 32)
!45 = !DILocation(line: 0, scope: !46, isImplicitCode: true)
!46 = !DILexicalBlockFile(scope: !41, file: !3, discriminator: 2)
!47 = distinct !DIAssignID()
!48 = !{}
