; shared
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.loop()
declare void @op() convergent
declare void @plain()

define void @f(i1 %c) convergent {
  %e = call token @llvm.experimental.convergence.entry()
  br label %outer
outer:
  %o = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %e) ]
  br label %inner
inner:
  %i = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %o) ]
  call void @op() [ "convergencectrl"(token %i) ]
  br i1 %c, label %inner, label %latch
latch:
  call void @op() [ "convergencectrl"(token %o) ]
  br i1 %c, label %outer, label %done
done:
  call void @op() [ "convergencectrl"(token %e) ]
  ret void
}

define void @f() {
  %e = call token @llvm.experimental.convergence.entry() ; error[convergence]: the entry intrinsic needs the function to be `convergent`
  ret void
}

define void @f() convergent {
  br label %next
next:
  %e = call token @llvm.experimental.convergence.entry() ; error[convergence]: the entry intrinsic must be in the entry block
  ret void
}

define void @f() convergent {
  %a = call token @llvm.experimental.convergence.anchor()
  %e = call token @llvm.experimental.convergence.entry() ; error[convergence]: the entry and loop intrinsics must be the first convergent call of their block
  ret void
}

define void @f() {
  %l = call token @llvm.experimental.convergence.loop() ; error[convergence]: the loop intrinsic needs a "convergencectrl" token
  ret void
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  %b = call token @llvm.experimental.convergence.anchor() [ "convergencectrl"(token %a) ] ; error[convergence]: the entry and anchor intrinsics take no "convergencectrl" token
  ret void
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  call void @op() ; error[convergence]: either all convergent calls of a function have tokens or none has, and this differs from the first
  ret void
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  call void @plain() [ "convergencectrl"(token %a) ]
  ret void
}

define void @f() {
  call void @op() [ "convergencectrl"(token none) ] ; error[convergence]: a convergence token must come from one of the `llvm.experimental.convergence` intrinsics
  ret void
}

define void @f(i1 %c) {
  %a = call token @llvm.experimental.convergence.anchor()
  %b = call token @llvm.experimental.convergence.anchor()
  br i1 %c, label %side, label %join
side:
  call void @op() [ "convergencectrl"(token %a) ]
  br label %join
join:
  call void @op() [ "convergencectrl"(token %b) ] ; error[convergence]: the region of %b has ended on some path to here, since an outer token was used
  ret void
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  call void @op() [ "convergencectrl"(token %a) ] ; error[convergence-cycle]: %a is made outside the cycle at %loop, so only the loop intrinsic can use it there
  br label %loop
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  br label %body
body:
  %l = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %a) ] ; error[convergence-cycle]: %a is made outside the cycle at %loop, so its use must dominate the whole cycle
  br label %loop
}

define void @f(i1 %c) {
  %a = call token @llvm.experimental.convergence.anchor()
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  %l = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %a) ] ; error[convergence-cycle]: %a is made outside the cycle at %right, so its use must dominate the whole cycle
  br label %left
}
