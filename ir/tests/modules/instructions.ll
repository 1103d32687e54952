; ModuleID = '<stdin>'
source_filename = "instructions"

declare i32 @personality(...)

; Function Attrs: memory(read, argmem: readwrite) alignstack(16) uwtable(sync) vscale_range(1,4)
declare noundef range(i8 -3, 9) i8 @callee(ptr noalias byval({ i8, i16 }) align 8, ptr captures(address, ret: provenance) dereferenceable(12) initializes((0, 4), (8, 12)), float nofpclass(nan pinf)) #0

define <2 x float> @arithmetic(i32 %a, <2 x float> %v, { i8, [2 x i32] } %s) {
  %1 = add nuw nsw i32 %a, 1
  %2 = sdiv exact i32 %1, -7
  %3 = or disjoint i32 %2, %a
  %4 = zext nneg i32 %3 to i200
  %5 = trunc nuw i200 %4 to i8
  %6 = icmp samesign ult i8 %5, 9
  %7 = fneg nnan <2 x float> %v
  %8 = frem fast <2 x float> %7, %v
  %9 = fcmp reassoc afn uno <2 x float> %8, zeroinitializer
  %10 = select nsz <2 x i1> %9, <2 x float> %8, <2 x float> %v
  %11 = extractelement <2 x float> %10, i8 %5
  %12 = insertelement <2 x float> %v, float %11, i64 1
  %13 = shufflevector <2 x float> %12, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %14 = extractvalue { i8, [2 x i32] } %s, 1, 0
  %15 = insertvalue { i8, [2 x i32] } %s, i32 %14, 1, 1
  %"odd name" = freeze <2 x float> %13
  %wide = add <vscale x 2 x i8> splat (i8 3), zeroinitializer
  ret <2 x float> %"odd name"
}

define void @memory(ptr %p, <2 x i64> %lanes, ...) {
  %slot = alloca i64, i8 3, align 4294967296, addrspace(5)
  %many = getelementptr nusw [4 x i16], ptr %p, <2 x i64> %lanes, i32 1
  %a = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !nontemporal !0
  store atomic i32 %a, ptr %p syncscope("singlethread") release, align 8
  %b = cmpxchg weak volatile ptr %p, i32 %a, i32 0 acq_rel monotonic, align 4
  %c = atomicrmw fmaximum ptr %p, float 1.000000e+00 seq_cst, align 4
  fence acquire
  %d = va_arg ptr %p, double
  %e = notail call fastcc i8 @callee(ptr byval({ i8, i16 }) %p, ptr %p, float %c) #1 [ "deopt"(i32 %a), "own"() ]
  call void asm sideeffect inteldialect "nop $0", "r,~{memory}"(i32 %a)
  musttail call void (ptr, <2 x i64>, ...) @memory(ptr %p, <2 x i64> %lanes, ...)
  ret void
}

define i32 @control(i32 %n) personality ptr @personality {
entry:
  br label %loop

loop:                                             ; preds = %step, %loop, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %step ], [ %i, %loop ]
  switch i32 %i, label %step [
    i32 3, label %loop
    i32 -1, label %out
  ]

step:                                             ; preds = %loop
  %next = invoke i32 @control(i32 %i)
          to label %loop unwind label %pad

pad:                                              ; preds = %step
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught

out:                                              ; preds = %loop
  callbr void asm "", "!i"()
          to label %done [label %never]

never:                                            ; preds = %out
  unreachable

done:                                             ; preds = %out
  ret i32 %n
}

define void @funclets() personality ptr @personality {
  invoke void @funclets()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %0
  %switch = catchswitch within none [label %handler] unwind label %tidy

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done

tidy:                                             ; preds = %dispatch
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller

done:                                             ; preds = %handler, %0
  ret void
}

attributes #0 = { memory(read, argmem: readwrite) alignstack=16 uwtable(sync) vscale_range(1,4) "k"="v" }
attributes #1 = { cold }

!0 = !{i32 1}
