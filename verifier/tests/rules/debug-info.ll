; shared
!llvm.module.flags = !{!90}
!llvm.dbg.cu = !{!91}
!keep = !{!0}
!90 = !{i32 2, !"Debug Info Version", i32 3}
!91 = distinct !DICompileUnit(language: DW_LANG_C, file: !92)
!92 = !DIFile(filename: "a.c", directory: "")
!93 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!94 = distinct !DISubprogram(name: "f", unit: !91, spFlags: DISPFlagDefinition)
!95 = !DISubprogram(name: "declared", spFlags: 0)

!0 = !{}
!1 = !DIDerivedType(tag: DW_TAG_array_type, baseType: !92, name: "never used")

!0 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !92) ; error[debug-field]: `baseType:` in a `DIDerivedType` is a `DIFile`, but must be a type

!0 = !DIDerivedType(tag: DW_TAG_array_type, baseType: !93) ; error[debug-node]: a `DIDerivedType` cannot have the tag DW_TAG_array_type

!0 = !DIDerivedType(tag: DW_TAG_variable, baseType: !93, flags: DIFlagStaticMember, extraData: i32 1)

!0 = !DIDerivedType(tag: DW_TAG_variable, baseType: !93) ; error[debug-node]: a `DIDerivedType` can be a variable only as a static member

!0 = !DIDerivedType(tag: DW_TAG_member, baseType: !93, extraData: !93) ; error[debug-node]: a `DIDerivedType` for a member needs a constant, a string or a property as `extraData:`

!0 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !93, dwarfAddressSpace: 1) ; error[debug-node]: a `DIDerivedType` can have an address space only if it is a pointer or reference

!0 = !DIDerivedType(tag: DW_TAG_ptr_to_member_type, baseType: !93, extraData: !92) ; error[debug-node]: a `DIDerivedType` that points to a member needs a type as `extraData:`

!0 = !DIDerivedType(tag: DW_TAG_template_alias, baseType: !93, extraData: !93) ; error[debug-node]: a `DIDerivedType` for a template alias needs a list as `extraData:`

!0 = !DIDerivedType(tag: DW_TAG_template_alias, baseType: !93)

!0 = !DIDerivedType(tag: DW_TAG_set_type, baseType: !93)

!0 = !DIDerivedType(tag: DW_TAG_set_type, baseType: !DIBasicType(encoding: DW_ATE_float)) ; error[debug-node]: a `DIDerivedType` for a set needs an enumeration, a subrange or an integer as its base

!0 = !DIDerivedType(tag: DW_TAG_member, baseType: !93, size: !92) ; error[debug-field]: `size:` in a `DIDerivedType` is a `DIFile`, but must be a number, a variable or an expression

!0 = !DIBasicType(tag: DW_TAG_member) ; error[debug-node]: a `DIBasicType` cannot have the tag DW_TAG_member

!0 = !DIBasicType(size: !DIExpression()) ; error[debug-field]: `size:` in a `DIBasicType` is a `DIExpression`, but must be a number

!0 = !DIBasicType(flags: DIFlagBigEndian | DIFlagLittleEndian)

!0 = !DIStringType(tag: DW_TAG_base_type) ; error[debug-node]: a `DIStringType` cannot have the tag DW_TAG_base_type

!0 = !DIFixedPointType(encoding: DW_ATE_signed_fixed, kind: Rational, numerator: 1, denominator: 3)

!0 = !DIFixedPointType(encoding: DW_ATE_signed, kind: Binary) ; error[debug-node]: a `DIFixedPointType` needs a fixed-point encoding

!0 = !DIFixedPointType(encoding: DW_ATE_signed_fixed, kind: Rational, factor: 2) ; error[debug-node]: a `DIFixedPointType` that is rational cannot have a factor

!0 = !DIFixedPointType(encoding: DW_ATE_signed_fixed, kind: Binary, numerator: 2) ; error[debug-node]: a `DIFixedPointType` that is not rational cannot have a numerator or denominator

!0 = !DICompositeType(tag: DW_TAG_pointer_type) ; error[debug-node]: a `DICompositeType` cannot have the tag DW_TAG_pointer_type

!0 = !DICompositeType(tag: DW_TAG_array_type) ; error[debug-node]: a `DICompositeType` that is an array needs a base type

!0 = !DICompositeType(tag: DW_TAG_array_type, baseType: !93, flags: DIFlagVector, elements: !{!DISubrange(count: 4)})

!0 = !DICompositeType(tag: DW_TAG_array_type, baseType: !93, flags: DIFlagVector) ; error[debug-node]: a `DICompositeType` that is a vector needs one subrange as its elements

!0 = !DICompositeType(tag: DW_TAG_structure_type, elements: !{null}) ; error[debug-field]: entry 0 of `elements:` in a `DICompositeType` is absent, but must be a member

!0 = !DICompositeType(tag: DW_TAG_structure_type, elements: !93) ; error[debug-field]: `elements:` in a `DICompositeType` is a `DIBasicType`, but must be a list

!0 = !DICompositeType(tag: DW_TAG_structure_type, templateParams: !{!93}) ; error[debug-field]: entry 0 of `templateParams:` in a `DICompositeType` is a `DIBasicType`, but must be a template parameter

!0 = !DICompositeType(tag: DW_TAG_structure_type, rank: 1) ; error[debug-node]: a `DICompositeType` can have `rank:` only if it is an array

!0 = !DICompositeType(tag: DW_TAG_structure_type, discriminator: !DIDerivedType(tag: DW_TAG_member, baseType: null)) ; error[debug-node]: a `DICompositeType` can have a discriminator only if it is a variant part

!0 = !DICompositeType(tag: DW_TAG_class_type, flags: DIFlagLValueReference | DIFlagRValueReference) ; error[debug-node]: a `DICompositeType` cannot be both an lvalue and an rvalue reference

!0 = !DISubrange(count: 1, upperBound: 1) ; error[debug-node]: a `DISubrange` cannot have both `count:` and `upperBound:`

!0 = !DISubrange(count: !93) ; error[debug-field]: `count:` in a `DISubrange` is a `DIBasicType`, but must be a number, a variable or an expression

!0 = !DISubrange()

!0 = !DISubroutineType(types: null, flags: DIFlagTypePassByValue | DIFlagTypePassByReference) ; error[debug-node]: a `DISubroutineType` cannot be passed both by value and by reference

!0 = !DIGenericSubrange(count: 1, stride: 1) ; error[debug-field]: `lowerBound:` in a `DIGenericSubrange` is absent, but must be a number, a variable or an expression

!0 = !DIGenericSubrange(lowerBound: 1, stride: 1)

!0 = !DISubrangeType(baseType: !92) ; error[debug-field]: `baseType:` in a `DISubrangeType` is a `DIFile`, but must be a type

!0 = !DISubrangeType(lowerBound: !DIDerivedType(tag: DW_TAG_member, baseType: !93))

!0 = !DISubrangeType(stride: !DIDerivedType(tag: DW_TAG_member, baseType: !93)) ; error[debug-field]: `stride:` in a `DISubrangeType` is a `DIDerivedType`, but must be a number, a variable or an expression

!0 = !DISubrangeType(size: !DIExpression()) ; error[debug-field]: `size:` in a `DISubrangeType` is a `DIExpression`, but must be a number

!0 = !DISubroutineType(types: !{null, !92}) ; error[debug-field]: entry 1 of `types:` in a `DISubroutineType` is a `DIFile`, but must be a type

!0 = !DIFile(filename: "a", directory: "", checksumkind: CSK_MD5, checksum: "00") ; error[debug-node]: a `DIFile` needs 32 hexadecimal digits for a checksum of this kind

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !92) ; error[debug-unit]: this compile unit is in use, but `!llvm.dbg.cu` does not list it

!0 = !{} ; error[debug-unit]: `!llvm.dbg.cu` lists a `DIBasicType`, but is only for compile units
!llvm.dbg.cu = !{!93}

!0 = !{} ; error[debug-unit]: the named metadata "llvm.dbg.sp" is not known; only "llvm.dbg.cu" may start so
!llvm.dbg.sp = !{}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !92, enums: !{!93}) ; error[debug-field]: entry 0 of `enums:` in a `DICompileUnit` is a `DIBasicType`, but must be an enumeration
!llvm.dbg.cu = !{!0}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !92, retainedTypes: !{!94}) ; error[debug-node]: a `DICompileUnit` cannot retain the definition of a subprogram as a type
!llvm.dbg.cu = !{!0}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "", directory: "")) ; error[debug-node]: a `DICompileUnit` needs a file with a name
!llvm.dbg.cu = !{!0}

!0 = distinct !DISubprogram(spFlags: DISPFlagDefinition) ; error[debug-node]: a `DISubprogram` that is a definition needs a `unit:`

!0 = !DISubprogram(unit: !91, spFlags: 0) ; error[debug-node]: a `DISubprogram` that is a declaration cannot have a `unit:` or a `declaration:`

!0 = !DISubprogram(line: 3, spFlags: 0) ; error[debug-node]: a `DISubprogram` with a line needs a file

!0 = !DISubprogram(flags: DIFlagAllCallsDescribed, spFlags: 0) ; error[debug-node]: a `DISubprogram` that is a declaration has no calls to describe

!0 = distinct !DISubprogram(unit: !91, spFlags: DISPFlagDefinition, declaration: !94) ; error[debug-node]: a `DISubprogram` cannot have a definition as its `declaration:`

!0 = distinct !DISubprogram(unit: !91, spFlags: DISPFlagDefinition, retainedNodes: !{!DILocalVariable(scope: !94)}) ; error[debug-scope]: entry 0 of `retainedNodes:` is not in a scope of this subprogram

!0 = distinct !DISubprogram(unit: !91, spFlags: DISPFlagDefinition, retainedNodes: !{!93}) ; error[debug-field]: entry 0 of `retainedNodes:` in a `DISubprogram` is a `DIBasicType`, but must be a variable, label or import

!0 = !DILexicalBlock(scope: !94, column: 3) ; error[debug-node]: a `DILexicalBlock` with a column needs a line

!0 = !DILexicalBlock(scope: !95) ; error[debug-node]: a `DILexicalBlock` cannot be in a subprogram that is only a declaration

!0 = !DILexicalBlock(scope: !94, file: !93)

!0 = !DILocation(scope: !92) ; error[debug-field]: `scope:` in a `DILocation` is a `DIFile`, but must be a subprogram or a lexical block

!0 = !DILocation(scope: !94, inlinedAt: !94) ; error[debug-field]: `inlinedAt:` in a `DILocation` is a `DISubprogram`, but must be a `DILocation`

!0 = !DINamespace(scope: !{}) ; error[debug-field]: `scope:` in a `DINamespace` is a list, but must be a scope

!0 = !DIModule(scope: null, name: "") ; error[debug-field]: `name:` in a `DIModule` is absent, but must be a name

!0 = !DIMacro(type: DW_MACINFO_start_file, name: "A") ; error[debug-node]: a `DIMacro` must define or undefine

!0 = !DIMacroFile(file: !92, nodes: !{!92}) ; error[debug-field]: entry 0 of `nodes:` in a `DIMacroFile` is a `DIFile`, but must be a macro or a macro file

!0 = !DITemplateValueParameter(tag: DW_TAG_member, value: i8 0) ; error[debug-node]: a `DITemplateValueParameter` cannot have the tag DW_TAG_member

!0 = distinct !DIGlobalVariable(name: "g") ; error[debug-node]: a `DIGlobalVariable` that is a definition needs a type

!0 = !DILocalVariable(scope: !94, type: !DISubroutineType(types: null)) ; error[debug-field]: `type:` in a `DILocalVariable` is a `DISubroutineType`, but must be a type other than a function's

!0 = !DILabel(scope: !92, name: "l", file: !92, line: 1) ; error[debug-field]: `scope:` in a `DILabel` is a `DIFile`, but must be a subprogram or a lexical block

!0 = !DIImportedEntity(tag: DW_TAG_imported_unit, scope: !91) ; error[debug-node]: a `DIImportedEntity` cannot have the tag DW_TAG_imported_unit

!0 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !91, entity: !{}) ; error[debug-field]: `entity:` in a `DIImportedEntity` is a list, but must be a debug-info entity

!0 = !GenericDINode(tag: 0) ; error[debug-node]: a `GenericDINode` needs a tag

!0 = !{!DIExpression(DW_OP_stack_value, DW_OP_deref)} ; error[debug-expression]: the expression has an operation that is unknown, lacks arguments or is out of place

!0 = !{!DIExpression(DW_OP_lit1)} ; error[debug-expression]: the expression has an operation that is unknown, lacks arguments or is out of place

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression(DW_OP_LLVM_fragment, 16, 32)) ; error[debug-expression]: the fragment ends at bit 48, but the variable has only 32
!1 = distinct !DIGlobalVariable(name: "g", type: !DIDerivedType(tag: DW_TAG_typedef, baseType: !93))

; shared
!llvm.module.flags = !{!90}
!llvm.dbg.cu = !{!91}
!90 = !{i32 2, !"Debug Info Version", i32 3}
!91 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!1 = distinct !DISubprogram(name: "f", unit: !91, spFlags: DISPFlagDefinition)
!2 = distinct !DISubprogram(name: "g", unit: !91, spFlags: DISPFlagDefinition)
!3 = !DILocation(scope: !1)
!4 = !DILocation(scope: !2)
!5 = !DILocalVariable(name: "x", arg: 1, scope: !1, type: !DIBasicType(size: 32))
!6 = distinct !DIAssignID()

define void @f(ptr %p) !dbg !1 {
  store i32 0, ptr %p, !DIAssignID !6
  #dbg_assign(i32 0, !5, !DIExpression(), !6, ptr %p, !DIExpression(), !3)
  #dbg_value(!DIArgList(i16 1), !5, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !3)
  ret void, !dbg !DILocation(scope: !2, inlinedAt: !3)
}

@g = global i8 0, !dbg !1 ; error[debug-attachment]: a variable's `!dbg` is a `DISubprogram`, but must be a `DIGlobalVariableExpression`

define void @f() !dbg !3 { ret void } ; error[debug-attachment]: a function's `!dbg` is a `DILocation`, but must be a `DISubprogram`

define void @f() !dbg !1 !dbg !2 { ret void } ; error[debug-attachment]: a function can have only one `!dbg`

define void @f() !dbg !1 { ret void }
define void @g() !dbg !1 { ret void } ; error[debug-attachment]: this subprogram is also that of @f

declare !dbg !1 void @f() ; error[debug-attachment]: the subprogram of a function without a body cannot be `distinct`

define void @f() {
  ret void, !dbg !1 ; error[debug-attachment]: an instruction's `!dbg` is a `DISubprogram`, but must be a `DILocation`
}

define void @f() !dbg !1 {
  ret void, !dbg !4 ; error[debug-scope]: the location is in the subprogram "g", but the function is the subprogram "f"
}

define void @f() !dbg !1 {
  ret void, !llvm.loop !0 ; error[debug-scope]: the location is in the subprogram "g", but the function is the subprogram "f"
}
!0 = distinct !{!0, !4}

define void @f() !dbg !1 {
  ret void, !other !0
}
!0 = !{!3} ; error[debug-field]: this node holds a `DILocation`, which only `!dbg` and `!llvm.loop` can lead to

define void @f() !dbg !1 {
  ret void, !dbg !DILocation(scope: !1, atomGroup: 1, atomRank: 1) ; error[debug-scope]: the location has an `atomGroup:`, but its subprogram lacks `keyInstructions: true`
}

define void @f() !dbg !1 {
  call void @g() ; error[debug-missing-location]: the call needs a `!dbg` location, since both caller and callee have debug info
  ret void
}
define void @g() !dbg !2 { ret void }

define void @f() !dbg !1 {
  call void @g()
  ret void
}
define weak void @g() !dbg !2 { ret void }

define void @f() !dbg !1 {
  #dbg_value(i32 0, !1, !DIExpression(), !3)
  ret void ; error[debug-record]: the `#dbg_value` before this instruction: the variable is a `DISubprogram`, but must be a `DILocalVariable`
}

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !1)
  ret void ; error[debug-record]: the `#dbg_value` before this instruction: the location is a `DISubprogram`, but must be a `DILocation`
}

define void @f() !dbg !1 {
  #dbg_value(!1, !5, !DIExpression(), !3)
  ret void ; error[debug-record]: the `#dbg_value` before this instruction: the value must be a value, a `DIArgList` or `!{}`
}

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !4)
  ret void ; error[debug-scope]: the `#dbg_value` before this instruction: it describes something in the subprogram "f", but its location is in the subprogram "g"
}

define void @g() !dbg !2 {
  #dbg_value(i32 0, !5, !DIExpression(), !3)
  ret void
}

define void @f() !dbg !1 {
  #dbg_declare(float 0.0, !5, !DIExpression(), !3)
  ret void ; error[debug-record]: the `#dbg_declare` before this instruction: the address has type `float`, but must be a pointer or an integer
}

define void @f() !dbg !1 {
  #dbg_declare_value(float 0.0, !5, !DIExpression(), !3)
  ret void
}

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !3)
  ret void ; error[debug-expression]: the `#dbg_value` before this instruction: the fragment is the whole variable, and so must be left out
}

define void @f(i32 %x) !dbg !1 {
  #dbg_value(i32 %x, !5, !DIExpression(DW_OP_LLVM_entry_value, 1), !3)
  ret void ; error[debug-expression]: the `#dbg_value` before this instruction: before code generation, `DW_OP_LLVM_entry_value` is only for a `swiftasync` argument
}

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !3)
  #dbg_value(i32 0, !DILocalVariable(name: "y", arg: 1, scope: !1), !DIExpression(), !3)
  ret void ; error[debug-record]: the `#dbg_value` before this instruction: two different variables both have `arg: 1`
}

define void @f() !dbg !1 {
  #dbg_label(!DILabel(scope: !2, name: "l", file: null, line: 1), !3)
  ret void ; error[debug-scope]: the `#dbg_label` before this instruction: it describes something in the subprogram "g", but its location is in the subprogram "f"
}

define void @f() !dbg !1 {
  ret void, !DIAssignID !6 ; error[debug-assignment]: `!DIAssignID` is on `ret`, but is only for `alloca`, `store` and intrinsics
}

define void @f(ptr %p) !dbg !1 {
  #dbg_assign(i32 0, !5, !DIExpression(), !6, ptr %p, !DIExpression(), !3)
  ret void ; error[debug-assignment]: the `DIAssignID` of this `#dbg_assign` is on an instruction in another function
}
define void @g(ptr %p) {
  store i32 0, ptr %p, !DIAssignID !6
  ret void
}

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !0)
  ret void
}
!0 = !DILocation(scope: !91) ; error[debug-field]: `scope:` in a `DILocation` is a `DICompileUnit`, but must be a subprogram or a lexical block

define void @f() !dbg !1 {
  #dbg_label(!DILabel(scope: !1, name: "l", file: null, line: 1), !0)
  ret void
}
!0 = !DILocation(scope: !91) ; error[debug-field]: `scope:` in a `DILocation` is a `DICompileUnit`, but must be a subprogram or a lexical block

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !0)
  ret void
}
!0 = !DILocation(scope: !1, inlinedAt: !3)

define void @f() !dbg !1 {
  #dbg_value(i32 0, !5, !DIExpression(), !0)
  ret void
}
!0 = !DILocation(scope: !1, inlinedAt: !1) ; error[debug-field]: `inlinedAt:` in a `DILocation` is a `DISubprogram`, but must be a `DILocation`

define void @f() !dbg !1 {
  #dbg_label(!0, !3)
  ret void
}
!0 = !DILabel(scope: !1, name: "l", file: !1, line: 1)

define void @f() !dbg !1 {
  #dbg_value(i32 0, !DILocalVariable(scope: !0), !DIExpression(), !DILocation(scope: !0))
  ret void
}
!0 = distinct !DILexicalBlock(scope: !1, file: !3)

define void @f() !dbg !1 {
  #dbg_value(i32 0, !DILocalVariable(scope: !0), !DIExpression(), !3)
  ret void
}
!0 = distinct !DILexicalBlock(scope: !1, file: !3) ; error[debug-field]: this node holds a `DILocation`, which only `!dbg` and `!llvm.loop` can lead to
