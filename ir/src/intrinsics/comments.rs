//! The comments that LLVM prints before some constant arguments, such as `/* kind=f16 */`.

use super::{Intrinsic, table};

/// The name of `value` in one of the vocabularies that the table refers to.
fn value_name(vocabulary: &str, value: u64) -> Option<&'static str> {
    let names = match vocabulary {
        "Tcgen05MMAKind" => "f16,tf32,f8f6f4,i8",
        "Tcgen05CollectorUsageOp" => "discard,lastuse,fill,use",
        "TensormapElemType" => {
            "u8,u16,u32,s32,u64,s64,f16,f32,f32.ftz,f64,bf16,tf32,tf32.ftz,b4x16,b4x16_p64,b6x16_p32"
        }
        "TensormapFillMode" if value == 0 => return Some("Zero fill"),
        "TensormapFillMode" => return Some("OOB-NaN fill"),
        "TensormapInterleaveLayout" => "No interleave,16B interleave,32B interleave",
        "TensormapSwizzleAtomicity" => "16B,32B,32B + 8B flip,64B",
        "TensormapSwizzleMode" => "No swizzling,32B swizzling,64B swizzling,128B swizzling,96B swizzling",
        _ => return None,
    };
    names.split(',').nth(usize::try_from(value).ok()?)
}

impl Intrinsic {
    /// Whether [`Intrinsic::argument_comment`] has anything to say of any argument.
    pub(crate) fn has_argument_comments(self) -> bool {
        table::operands(self.operands).any(|operand| operand.attribute("comment").is_some())
    }

    /// The text of the comment before argument `index`, when that is the constant `value`.
    pub(crate) fn argument_comment(self, index: usize, value: u64) -> Option<String> {
        let (label, vocabulary) = self.param(index)?.attribute("comment")?.split_once(':')?;
        Some(format!("{label}={}", value_name(vocabulary, value).unwrap_or_default()))
    }
}
