//! What `callbr` may call.

use super::CallSite;
use crate::intrinsics::is_amdgpu_unreachable;
use crate::problem::Check;

pub fn check(call: &CallSite<'_>) -> Check {
    if let Some(asm) = call.inline_asm() {
        ensure!(!asm.unwind, CallBr, "the assembly of a `callbr` cannot `unwind`");
        return Ok(());
    }
    ensure!(
        call.intrinsic_name() == "llvm.amdgcn.kill",
        CallBr,
        "`callbr` can only call inline assembly or `llvm.amdgcn.kill`"
    );
    ensure!(
        call.bundles().next().is_none(),
        CallBr,
        "a `callbr` of an intrinsic cannot have operand bundles"
    );
    let func = call.site.func;
    let is_dead_end = |block| is_amdgpu_unreachable(&func.site(func.body.insts(block)[0]));
    let fits = matches!(call.parts.targets, [_, killed] if killed.as_block().is_some_and(is_dead_end));
    ensure!(
        fits,
        CallBr,
        "a `callbr` of `llvm.amdgcn.kill` needs one indirect destination, which starts with `unreachable`"
    );
    Ok(())
}
