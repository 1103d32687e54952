//! Finds the lowering of an intrinsic, and lowers the generic ones that compute nothing.

use bcforge_ir::{self as ir, InstId, TypeId};
use bcforge_isa::op;
use smallvec::smallvec;

use super::Lowerer;
use crate::error::{Fault, Result};
use crate::lir::{IntOp, Slot, Template, Words};

/// A call of an intrinsic.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub inst: InstId,
    pub args: &'a [ir::Value],
    /// The type of the result.
    pub ty: TypeId,
}

/// Lowers an intrinsic of some family, or gives `None` for a name outside it.
pub(super) type Lowering = Result<Option<Words>>;

/// Whether an intrinsic only informs the optimiser or a scheduler, and has no code.
pub(super) fn is_hint(name: &str) -> bool {
    const HINTS: [&str; 19] = [
        "assume",
        "donothing",
        "sideeffect",
        "fake.use",
        "prefetch",
        "pseudoprobe",
        "var.annotation",
        "lifetime.start",
        "lifetime.end",
        "invariant.start",
        "invariant.end",
        "experimental.noalias.scope.decl",
        "codeview.annotation",
        "va_end",
        "amdgcn.wave.barrier",
        "amdgcn.sched.barrier",
        "amdgcn.sched.group.barrier",
        "amdgcn.iglp.opt",
        "amdgcn.unreachable",
    ];
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    HINTS.contains(&name) || name.starts_with("dbg.") || name.starts_with("experimental.convergence.")
}

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, full_name: &str, inst: InstId, call: ir::Call) -> Result<Words> {
        let site = Site { inst, args: self.body.call_operands(inst).args, ty: self.body[inst].ty };
        let name = full_name.strip_prefix("llvm.").unwrap_or(full_name);
        if is_hint(name) {
            if name.ends_with(".barrier") {
                self.keep_order();
            }
            return self.blank(site.ty, true);
        }
        let families: &[fn(&mut Self, &str, Site<'_>) -> Lowering] = match name.starts_with("amdgcn.") {
            true => &[
                Self::system_intrinsic,
                Self::alu_intrinsic,
                Self::lane_intrinsic,
                Self::buffer_intrinsic,
                Self::matrix_intrinsic,
                Self::image_intrinsic,
                Self::graphics_intrinsic,
                Self::data_share_intrinsic,
                Self::small_float_intrinsic,
            ],
            false => &[
                Self::integer_intrinsic,
                Self::float_intrinsic,
                Self::reduction,
                Self::constrained,
                Self::environment_intrinsic,
                Self::variadic_intrinsic,
            ],
        };
        for family in families {
            if let Some(words) = family(self, name.strip_prefix("amdgcn.").unwrap_or(name), site)? {
                return Ok(words);
            }
        }
        self.other_intrinsic(name, site, call)?
            .ok_or_else(|| Fault::unsupported(format!("the intrinsic {full_name}")))
    }

    fn other_intrinsic(&mut self, name: &str, site: Site<'_>, call: ir::Call) -> Lowering {
        let args = site.args;
        Ok(Some(match name {
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy" => self.value(args[0])?,
            "is.constant" => smallvec![self.b.truth(args[0].as_const().is_some())],
            "allow.ubsan.check" | "allow.runtime.check" => smallvec![self.b.truth(true)],
            "objectsize" => {
                let (shape, wants_least) = (self.shape(site.ty)?, self.immediate(args[1])? != 0);
                self.b.low_ones(if wants_least { 0 } else { shape.bits() }, shape.words())
            }
            "ptrmask" => self.map_elements(args, |b, x| {
                let mut mask = Words::from_slice(x[1].words);
                mask.resize(x[0].words.len(), b.constant(u32::MAX));
                b.bitwise(IntOp::And, x[0].words, &mask)
            })?,
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.memory_transfer(name, call.attributes, args)?
            }
            "masked.load" | "masked.store" => {
                self.masked_access(name == "masked.store", call.attributes, args)?
            }
            "frameaddress"
                if !self.stack.is_entry
                    && self.immediate(args[0])? == 0
                    && self.word_count(site.ty)? == 1 =>
            {
                self.frame_slot(0).words
            }
            "frameaddress" => self.blank(site.ty, true)?,
            "stacksave" => smallvec![self.stack_pointer()],
            "stackrestore" => {
                let address = self.value(args[0])?[0];
                self.set_stack_pointer(address);
                Words::new()
            }
            "returnaddress" if !self.stack.is_entry && self.immediate(args[0])? == 0 => {
                self.frame.return_address.clone()
            }
            "returnaddress" => self.blank(site.ty, true)?,
            "trap" | "ubsantrap" => self.trap(),
            // Only HSA has a handler for it.
            "debugtrap" if self.subtarget.os != crate::subtarget::Os::Hsa => Words::new(),
            "debugtrap" => self.b.machine(Template::new(op::S_TRAP, &[], &[Slot::Imm(3)]), &[]),
            "readcyclecounter" => self.cycle_counter(),
            "readsteadycounter" => self.steady_counter(),
            "read_register" | "read_volatile_register" | "write_register" => self.named_register(site)?,
            "stepvector" => {
                let shape = self.shape(site.ty)?;
                (0..shape.len as u64)
                    .flat_map(|index| self.b.constant_words(index, shape.scalar.words()))
                    .collect()
            }
            "vector.reverse" => {
                let (words, shape) = self.shaped(args[0])?;
                shape.elements(&words).rev().flatten().copied().collect()
            }
            "vector.extract" => {
                let (words, shape) = self.shaped(args[0])?;
                Words::from_slice(
                    &words[self.immediate(args[1])? as usize * shape.scalar.words()..]
                        [..self.word_count(site.ty)?],
                )
            }
            "vector.insert" => {
                let ((mut words, shape), part) = (self.shaped(args[0])?, self.value(args[1])?);
                words[self.immediate(args[2])? as usize * shape.scalar.words()..][..part.len()]
                    .copy_from_slice(&part);
                words
            }
            _ => return Ok(None),
        }))
    }
}
