; shared
declare void @g()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @g {
  invoke void @g() to label %done unwind label %pad
pad:
  %e = landingpad i32 catch ptr null filter [0 x ptr] zeroinitializer
  resume i32 %e
done:
  ret void
}

define void @f() {
  resume i32 0 ; error[personality]: `resume` needs the function to have a `personality`
}

define void @f() personality ptr @g {
  invoke void @g() to label %done unwind label %done ; error[exception-edge]: `invoke` unwinds to %done, which does not start with an exception pad
done:
  ret void
}

define void @f() personality ptr @g {
  br label %pad
pad:
  landingpad i32 cleanup ; error[exception-edge]: a `landingpad` can only be entered by the unwind edge of an `invoke`, but %0 branches to it
  ret void
}

define void @f() personality ptr @g {
  landingpad i32 cleanup ; error[exception-pad]: `landingpad` cannot be in the entry block
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  landingpad i32 ; error[exception-pad]: a `landingpad` needs a clause or `cleanup`
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  landingpad i32 catch i32 1 ; error[exception-pad]: clause 0 must catch a pointer constant, or filter by an array of them
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  call void @g()
  landingpad i32 cleanup ; error[exception-pad]: `landingpad` must be the first instruction of its block after any phis
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  landingpad i32 cleanup
  resume i64 0 ; error[exception-pad]: the exception is a `i64` here, but a `i32` earlier in the function
}

define void @f() personality ptr @g {
  invoke void @g() to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %catch] unwind label %outer
catch:
  %c = catchpad within %s []
  invoke void @g() [ "funclet"(token %c) ] to label %leave unwind label %inner
inner:
  %i = cleanuppad within %c []
  cleanupret from %i unwind label %outer
leave:
  catchret from %c to label %done
outer:
  %o = cleanuppad within none []
  cleanupret from %o unwind to caller
done:
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  %p = cleanuppad within none []
  catchret from %p to label %done ; error[exception-pad]: `catchret` must name the `catchpad` that it leaves
done:
  ret void
}

define void @f() personality ptr @g {
  ret void
pad:
  %p = cleanuppad within none []
  br label %catch
catch:
  %c = catchpad within %p [] ; error[exception-edge]: a `catchpad` can only be entered as a handler of its `catchswitch`, but %pad branches to it ; error[exception-pad]: `catchpad` cannot use the token of a pad
  unreachable
}

define void @f() personality ptr @g {
  ret void
switch:
  %s = catchswitch within none [label %done] unwind to caller ; error[exception-pad]: the handler %done must start with a `catchpad`
done:
  ret void
}

define void @f() personality ptr @g {
  ret void
switch:
  %s = catchswitch within none [label %catch] unwind label %catch
catch:
  %c = catchpad within %s [] ; error[exception-edge]: a `catchpad` can only be entered as a handler of its `catchswitch`, but %switch branches to it
  unreachable
}

define void @f() personality ptr @g {
  ret void
switch:
  %s = catchswitch within none [label %catch] unwind label %switch ; error[exception-edge]: a `catchswitch` cannot unwind to itself ; error[exception-edge]: this pad and its siblings unwind to each other in a cycle
catch:
  %c = catchpad within %s []
  unreachable
}

define void @f() personality ptr @g {
  ret void
switch:
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %c = catchpad within %s []
  unreachable
pad:
  %p = cleanuppad within %s [] ; error[exception-pad]: a `cleanuppad` must be within `none`, a `catchpad` or a `cleanuppad`
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %a.pad = cleanuppad within %b.pad [] ; error[exception-pad]: this pad is nested within itself
  unreachable
b:
  %b.pad = cleanuppad within %a.pad []
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  cleanupret from %p unwind label %b ; error[exception-edge]: `cleanupret` cannot unwind to the `landingpad` in %b
b:
  landingpad i32 cleanup ; error[exception-edge]: a `landingpad` can only be entered by the unwind edge of an `invoke`, but %a branches to it
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  cleanupret from %p unwind label %b ; error[exception-edge]: a `cleanupret` must leave its cleanup, not unwind to a pad within it
b:
  %q = cleanuppad within %p []
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none [] ; error[exception-edge]: this pad and its siblings unwind to each other in a cycle
  cleanupret from %p unwind label %b
b:
  %q = cleanuppad within none []
  cleanupret from %q unwind label %a
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  invoke void @g() [ "funclet"(token %p) ] to label %end unwind label %a ; error[exception-edge]: this unwinds to a pad that it is itself within
end:
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  invoke void @g() to label %end unwind label %b ; error[exception-edge]: this unwinds to a pad whose parent it is not within, and so enters two pads at once
b:
  %q = cleanuppad within %p []
  unreachable
end:
  unreachable
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  invoke void @g() [ "funclet"(token %p) ] to label %end unwind label %b
b:
  %q = cleanuppad within none []
  unreachable
end:
  cleanupret from %p unwind to caller ; error[exception-edge]: this leaves the funclet %p for another place than an earlier edge does
}

define void @f() personality ptr @g {
  ret void
a:
  %p = cleanuppad within none []
  cleanupret from %p unwind to caller
child:
  %c = cleanuppad within %p []
  cleanupret from %c unwind label %b ; error[exception-edge]: this leaves the funclet %p for another place than an earlier edge does
b:
  %q = cleanuppad within none []
  unreachable
}

define void @f() personality ptr @g {
  ret void
switch:
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %c = catchpad within %s []
  invoke void @g() [ "funclet"(token %c) ] to label %end unwind label %b ; error[exception-edge]: this leaves the catch %c for another place than its `catchswitch` unwinds to
b:
  %q = cleanuppad within none []
  unreachable
end:
  unreachable
}

define void @f(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void @g() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  call void @llvm.objc.release(ptr %p) ; error[intrinsic-context]: llvm.objc.release: inside a funclet, the call needs a "funclet" bundle
  cleanupret from %c unwind to caller
done:
  call void @llvm.objc.release(ptr %p)
  ret void
}
declare void @llvm.objc.release(ptr)

define void @f() personality ptr @g {
  invoke void @llvm.trap() to label %done unwind label %pad ; error[intrinsic-use]: @llvm.trap is not one of the intrinsics that can be invoked; use `call`
pad:
  landingpad i32 cleanup
  ret void
done:
  ret void
}
declare void @llvm.trap()
