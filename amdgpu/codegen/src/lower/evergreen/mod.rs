//! Where lowering for Evergreen differs: how a kernel starts, its intrinsics, and its memory.
//!
//! The chips have no calls and no stack. Every function is compiled as a kernel, and a result is dropped.

mod math;
mod memory;
mod origins;

use bcforge_ir::{self as ir, BinaryOp, Flags, InstId};
use bcforge_isa::evergreen::{
    AluOp, CONSTANT_BUFFER_BYTES, Chip, GROUP_ID_REGISTER, ITEM_ID_REGISTER, MAX_GROUP_SIZE, parameter,
};
use smallvec::smallvec;

use self::origins::Origins;
use super::Lowerer;
use super::float::{ADD, MUL, Real};
use super::intrinsic::is_hint;
use super::types::Leaf;
use crate::abi::kernarg::KernargLayout;
use crate::error::{Fault, Result};
use crate::lir::{Value, Words, low_bits};
use crate::r600::{Expansion, Frame, Op};
use crate::subtarget::Os;

/// What is known of the function from its start.
#[derive(Default)]
pub(super) struct State {
    item_ids: Words,
    group_ids: Words,
    /// Where the parameters go on after the arguments.
    hidden_offset: u32,
    origins: Origins,
}

impl Lowerer<'_> {
    fn refuse(&self, construct: &str) -> Fault {
        Fault::unsupported(format!("on {}, {construct}", self.program.chip.map_or("", |chip| chip.name)))
    }

    pub(super) fn enter_evergreen(&mut self, chip: Chip) -> Result<()> {
        let frame_bytes = self.lay_out_frame()?;
        self.b.evergreen = Some(Expansion { chip, frame: Frame::new(frame_bytes)?, refusal: None });
        self.stack.bytes = frame_bytes as u32;
        for (channel, size) in (0..).zip(self.routine.group_sizes) {
            let [item, group] = [ITEM_ID_REGISTER, GROUP_ID_REGISTER]
                .map(|register| self.b.evergreen_value(Op::Input { register, channel }, &[]));
            self.b.assume(item, size.min(MAX_GROUP_SIZE).next_power_of_two() - 1);
            self.evergreen.item_ids.push(item);
            self.evergreen.group_ids.push(group);
        }
        let params = self.body.params();
        let layout =
            KernargLayout::new(self.ctx, &self.program.layout, params, self.routine.attributes, 0, Os::None)?;
        self.evergreen.hidden_offset = layout.hidden_offset;
        if self.evergreen.hidden_offset > CONSTANT_BUFFER_BYTES {
            return Err(Fault::limit(format!(
                "the parameters take more than the {CONSTANT_BUFFER_BYTES} bytes of a constant buffer"
            )));
        }
        for (argument, &ty) in layout.arguments.iter().zip(params) {
            let offset = argument.offset;
            let words = match argument.is_by_reference {
                true => smallvec![self.b.constant(offset)],
                false => self.join_all(self.leaves(ty)?, |this, leaf| Ok(this.argument(offset, leaf)))?,
            };
            self.args.push(words);
        }
        self.evergreen.origins = Origins::new(self.program.module, self.body, &layout);
        Ok(())
    }

    /// Gives the allocas of fixed size their addresses, and returns the bytes that they take.
    fn lay_out_frame(&mut self) -> Result<u64> {
        let mut end = 0u64;
        for &inst in self.body.insts(self.body.layout[0]) {
            let ir::Op::Alloca { ty, align, .. } = self.body[inst].op else { continue };
            let Ok(count) = self.immediate(self.body.operands(inst)[0]) else { continue };
            let start = end.next_multiple_of(align.bytes());
            self.results[inst] = smallvec![self.b.constant(start as u32)];
            if self.is_used[inst] {
                end = start.saturating_add(
                    self.program.layout.alloc_size(&self.ctx.types, ty).saturating_mul(count).max(1),
                );
                Frame::new(end).map_err(|fault| self.locate(fault, inst))?;
            }
        }
        Ok(end)
    }

    fn parameter(&mut self, dword: u32) -> Value {
        self.b.evergreen_value(Op::Parameter(dword), &[])
    }

    fn argument(&mut self, base: u32, Leaf { shape, offset }: Leaf) -> Words {
        let start = 8 * (base + offset as u32);
        let dwords: Words =
            (start / 32..(start + shape.bits()).div_ceil(32)).map(|dword| self.parameter(dword)).collect();
        let packed = self.b.field(&dwords, start % 32, shape.bits());
        self.b.unpack(shape, &packed)
    }

    pub(super) fn evergreen_instruction(&mut self, inst: InstId, block: ir::BlockId) -> Result<Words> {
        let nothing = |()| Words::new();
        let words = match self.body[inst].op {
            ir::Op::Ret | ir::Op::Unreachable => {
                self.b.jump(self.exit, &[]);
                Ok(Words::new())
            }
            ir::Op::Alloca { .. } if self.results[inst].is_empty() => Err(self.refuse("a dynamic alloca")),
            ir::Op::Alloca { .. } if self.address_space(self.body[inst].ty) != crate::abi::space::PRIVATE => {
                Err(self.refuse("an alloca outside address space 5"))
            }
            ir::Op::Alloca { .. } => Ok(self.results[inst].clone()),
            // Without its flags a sum is not fused with a product, which most of the chips cannot do.
            ir::Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub)) => {
                self.binary(op, Flags::NONE, Some(inst), self.body.operands(inst))
            }
            ir::Op::Load(access) => self.evergreen_load(inst, access),
            ir::Op::Store(access) => self.evergreen_store(inst, access).map(nothing),
            ir::Op::Fence(..) => Ok(self.b.evergreen_access(Op::Fence, &[], 0)),
            ir::Op::AtomicRmw(_, access) | ir::Op::CmpXchg { access, .. } => {
                self.evergreen_atomic(inst, access)
            }
            ir::Op::Call(call) => self.evergreen_call(inst, call),
            _ => self.instruction(inst, block),
        }?;
        self.b.evergreen.as_mut().and_then(|state| state.refusal.take()).map_or(Ok(words), Err)
    }

    fn evergreen_call(&mut self, inst: InstId, call: ir::Call) -> Result<Words> {
        let Some(full_name) = self.callee(inst).and_then(|id| self.program.intrinsic(id)) else {
            return Err(self.refuse("a call that cannot be inlined"));
        };
        let (name, args) =
            (full_name.strip_prefix("llvm.").unwrap_or(full_name), self.body.call_operands(inst).args);
        if let Some(value) = self.launch_value(name) {
            return Ok(smallvec![value]);
        }
        let unary = |this: &mut Self, op: AluOp| match this.kind_of(this.body[inst].ty)? {
            ir::FloatKind::Double => Err(this.refuse("arithmetic on double")),
            _ => this.map_reals(args, |b, x| b.single_float(op, x[0]).into()),
        };
        match name {
            "r600.group.barrier" | "amdgcn.s.barrier" => Ok(self.b.evergreen_access(Op::Barrier, &[], 0)),
            "r600.implicitarg.ptr" => Ok(smallvec![self.b.constant(self.evergreen.hidden_offset)]),
            "r600.recipsqrt.ieee" => unary(self, AluOp::RECIPSQRT_IEEE),
            "r600.recipsqrt.clamped" => unary(self, AluOp::RECIPSQRT_CLAMPED),
            "r600.dot4" => {
                let (a, b) = (self.value(args[0])?, self.value(args[1])?);
                let products: Words =
                    a.iter().zip(&b).map(|(&a, &b)| self.b.alu(AluOp::MUL, &[a, b])).collect();
                Ok(products
                    .into_iter()
                    .reduce(|sum, product| self.b.alu(AluOp::ADD, &[sum, product]))
                    .into_iter()
                    .collect())
            }
            "fma" | "fmuladd" if self.kind_of(self.body[inst].ty)? == ir::FloatKind::Half => {
                self.map_reals(args, |b, x| b.fuse_halves(x).into())
            }
            "fmuladd" | "amdgcn.fmad.ftz" => self.map_reals(args, |b, x| {
                let product: Real = b.fp(MUL, &x[..2]);
                b.fp(ADD, &[product, x[2]]).into()
            }),
            "fma" | "experimental.constrained.fma" | "experimental.constrained.fmuladd"
                if self.program.chip.is_some_and(|chip| !chip.has_fma) =>
            {
                Err(self.refuse("a fused multiply-add"))
            }
            _ if !is_hint(name) && (name.starts_with("amdgcn.") || name.starts_with("r600.")) => {
                Err(self.refuse(&format!("the intrinsic {full_name}")))
            }
            _ => self.intrinsic(full_name, inst, call),
        }
    }

    /// An ID or a size along one axis.
    fn launch_value(&mut self, name: &str) -> Option<Value> {
        let (name, axis) = name.rsplit_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
        let (offset, possible) = match name {
            "r600.read.tidig" | "amdgcn.workitem.id" => return Some(self.evergreen.item_ids[axis]),
            "r600.read.tgid" | "amdgcn.workgroup.id" => return Some(self.evergreen.group_ids[axis]),
            "r600.read.ngroups" => (parameter::GROUP_COUNT, u32::MAX),
            "r600.read.global.size" => (parameter::GLOBAL_SIZE, u32::MAX),
            "r600.read.local.size" => (parameter::LOCAL_SIZE, low_bits(MAX_GROUP_SIZE.ilog2() + 1)),
            _ => return None,
        };
        let size = self.parameter(offset / 4 + axis as u32);
        self.b.assume(size, possible);
        Some(size)
    }
}
