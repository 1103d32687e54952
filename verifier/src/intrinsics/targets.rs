//! The intrinsics of other targets that have rules beyond their signatures.

use super::Rule;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => |call| call.require_element_type(0),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => |call| call.require_element_type(1),
        "aarch64.prefetch" => {
            |call| (1..).zip([1, 3, 1, 1]).try_for_each(|(index, most)| call.require_at_most(index, most))
        }
        "aarch64.range.prefetch" => |call| call.require_at_most(1, 1).and(call.require_at_most(2, 1)),
        "nvvm.setmaxnreg.dec.sync.aligned.u32" | "nvvm.setmaxnreg.inc.sync.aligned.u32" => {
            |call| call.require(0, call.number(0)?.is_multiple_of(8), "a multiple of 8")
        }
        _ => return None,
    })
}
