//! The records of instructions.

use bcforge_bitstream::codes::function::*;

use super::function::{FunctionWriter, Result};
use super::globals::alignment;
use crate::bitcode::encoding::{BUNDLE_METADATA, alloca_bits, call_bits, encode_flags, encode_signed};
use crate::{Access, Body, Call, InstId, Op, Ordering, Type, Value};

const WRONG_OPERANDS: &str = "an instruction does not have the operands that its operation takes";

impl FunctionWriter<'_> {
    fn type_of(&self, body: &Body, value: Value) -> u64 {
        self.numbers.ty(body.type_of(&self.module.ctx, value))
    }

    /// Appends a value whose type the reader knows.
    #[inline(always)]
    fn push(&mut self, value: Value) -> Result<()> {
        self.value(value).map(|number| self.fields.push(self.next.wrapping_sub(number).into()))
    }

    /// Appends a value, and its type too if it is defined later.
    #[inline(always)]
    fn push_typed(&mut self, body: &Body, value: Value) -> Result<()> {
        let number = self.value(value)?;
        self.fields.push(self.next.wrapping_sub(number).into());
        if number >= self.next {
            self.fields.push(self.type_of(body, value));
        }
        Ok(())
    }

    fn push_all_typed(&mut self, body: &Body, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|&value| match value.as_index() {
            Some(index) => self.push_fields(&[index.into()]),
            None => self.push_typed(body, value),
        })
    }

    /// Appends a value and one of the same type.
    #[inline(always)]
    fn push_pair(&mut self, body: &Body, first: Value, second: Value) -> Result<()> {
        self.push_typed(body, first)?;
        self.push(second)
    }

    fn push_blocks(&mut self, blocks: &[Value]) -> Result<()> {
        blocks.iter().try_for_each(|&block| self.block(block).map(|number| self.fields.push(number)))
    }

    #[inline(always)]
    fn push_fields(&mut self, fields: &[u64]) -> Result<()> {
        self.fields.extend_from_slice(fields);
        Ok(())
    }

    pub(super) fn instruction(&mut self, body: &Body, id: InstId) -> Result<()> {
        let inst = &body[id];
        let code = match inst.op {
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => return self.call(body, id, call),
            Op::Gep(source) => {
                self.fields.extend([encode_flags(inst.op, inst.flags), self.numbers.ty(source)]);
                self.push_all_typed(body, body.operands(id))?;
                self.emit(FUNC_CODE_INST_GEP);
                return Ok(());
            }
            Op::Alloca { .. }
            | Op::Load(_)
            | Op::Store(_)
            | Op::Fence(..)
            | Op::CmpXchg { .. }
            | Op::AtomicRmw(..) => self.memory_instruction(body, id)?,
            op if op.is_terminator() || op.is_exception_pad() => self.control_instruction(body, id)?,
            _ => self.computation(body, id)?,
        };
        if !inst.flags.is_empty() {
            self.fields.push(encode_flags(inst.op, inst.flags));
        }
        self.emit(code);
        Ok(())
    }

    fn computation(&mut self, body: &Body, id: InstId) -> Result<u32> {
        let ty = self.numbers.ty(body[id].ty);
        let (code, detail) = match (body[id].op, body.operands(id)) {
            (Op::Binary(op), &[left, right]) => {
                self.push_pair(body, left, right).map(|()| (FUNC_CODE_INST_BINOP, Some(op.code())))?
            }
            (Op::ICmp(op), &[left, right]) => {
                self.push_pair(body, left, right).map(|()| (FUNC_CODE_INST_CMP2, Some(op.code())))?
            }
            (Op::FCmp(op), &[left, right]) => {
                self.push_pair(body, left, right).map(|()| (FUNC_CODE_INST_CMP2, Some(op.code())))?
            }
            (Op::Cast(op), &[value]) => {
                self.push_typed(body, value)?;
                self.fields.push(ty);
                (FUNC_CODE_INST_CAST, Some(op.code()))
            }
            (Op::FNeg, &[value]) => self.push_typed(body, value).map(|()| (FUNC_CODE_INST_UNOP, Some(0)))?,
            (Op::VaArg, &[list]) => {
                self.fields.push(self.type_of(body, list));
                self.push(list).map(|()| (FUNC_CODE_INST_VAARG, Some(ty)))?
            }
            (op @ Op::Select, &[last, first, second])
            | (op @ (Op::InsertElement | Op::ShuffleVector), &[first, second, last]) => {
                self.push_pair(body, first, second)?;
                self.push_typed(body, last)?;
                let code = if op == Op::InsertElement {
                    FUNC_CODE_INST_INSERTELT
                } else {
                    FUNC_CODE_INST_SHUFFLEVEC
                };
                (if op == Op::Select { FUNC_CODE_INST_VSELECT } else { code }, None)
            }
            (Op::Freeze, all) => self.push_all_typed(body, all).map(|()| (FUNC_CODE_INST_FREEZE, None))?,
            (Op::ExtractElement, all) => {
                self.push_all_typed(body, all).map(|()| (FUNC_CODE_INST_EXTRACTELT, None))?
            }
            (Op::ExtractValue, all) => {
                self.push_all_typed(body, all).map(|()| (FUNC_CODE_INST_EXTRACTVAL, None))?
            }
            (Op::InsertValue, all) => {
                self.push_all_typed(body, all).map(|()| (FUNC_CODE_INST_INSERTVAL, None))?
            }
            (Op::Phi, all) => {
                self.fields.push(ty);
                for pair in all.chunks_exact(2) {
                    let distance = i64::from(self.next) - i64::from(self.value(pair[0])?);
                    self.fields.extend([encode_signed(distance), self.block(pair[1])?]);
                }
                (FUNC_CODE_INST_PHI, None)
            }
            _ => return Err(WRONG_OPERANDS),
        };
        self.fields.extend(detail);
        Ok(code)
    }

    fn memory_instruction(&mut self, body: &Body, id: InstId) -> Result<u32> {
        let synchronisation = |access: Access| [access.ordering.code(), access.scope.0.into()];
        match (body[id].op, body.operands(id)) {
            (Op::Load(access), &[pointer]) => {
                self.push_typed(body, pointer)?;
                self.fields.push(self.numbers.ty(body[id].ty));
                Ok(self.access(access, FUNC_CODE_INST_LOAD, FUNC_CODE_INST_LOADATOMIC))
            }
            (Op::Store(access), &[value, pointer]) => {
                self.push_all_typed(body, &[pointer, value])?;
                Ok(self.access(access, FUNC_CODE_INST_STORE, FUNC_CODE_INST_STOREATOMIC))
            }
            (Op::Alloca { ty, align, in_alloca, swift_error }, &[count]) => {
                use alloca_bits::*;
                let align = alignment(Some(align));
                let options = EXPLICIT_TYPE
                    | (u64::from(in_alloca) * IN_ALLOCA)
                    | (u64::from(swift_error) * SWIFT_ERROR);
                let bits = options
                    | align & ((1 << LOW_ALIGN_BITS) - 1)
                    | align >> LOW_ALIGN_BITS << HIGH_ALIGN_SHIFT;
                self.fields.extend([
                    self.numbers.ty(ty),
                    self.type_of(body, count),
                    self.value(count)?.into(),
                    bits,
                ]);
                let space = self.module.ctx.types.address_space(body[id].ty);
                self.fields.extend(
                    space
                        .filter(|&space| space != self.module.data_layout.alloca_address_space())
                        .map(u64::from),
                );
                Ok(FUNC_CODE_INST_ALLOCA)
            }
            (Op::Fence(ordering, scope), []) => {
                self.push_fields(&[ordering.code(), scope.0.into()]).map(|()| FUNC_CODE_INST_FENCE)
            }
            (Op::CmpXchg { access, failure, weak }, &[pointer, expected, new]) => {
                self.push_typed(body, pointer)?;
                self.push_pair(body, expected, new)?;
                self.fields.extend([access.volatile.into()].into_iter().chain(synchronisation(access)));
                self.push_fields(&[failure.code(), weak.into(), alignment(Some(access.align))])
                    .map(|()| FUNC_CODE_INST_CMPXCHG)
            }
            (Op::AtomicRmw(op, access), operands @ [_, _]) => {
                self.push_all_typed(body, operands)?;
                self.fields
                    .extend([op.code(), access.volatile.into()].into_iter().chain(synchronisation(access)));
                self.push_fields(&[alignment(Some(access.align))]).map(|()| FUNC_CODE_INST_ATOMICRMW)
            }
            _ => Err(WRONG_OPERANDS),
        }
    }

    fn access(&mut self, access: Access, plain: u32, atomic: u32) -> u32 {
        self.fields.extend([alignment(Some(access.align)), access.volatile.into()]);
        if access.ordering == Ordering::NotAtomic {
            return plain;
        }
        self.fields.extend([access.ordering.code(), access.scope.0.into()]);
        atomic
    }

    fn control_instruction(&mut self, body: &Body, id: InstId) -> Result<u32> {
        match (body[id].op, body.operands(id)) {
            (Op::Ret, all @ ([] | [_])) => self.push_all_typed(body, all).map(|()| FUNC_CODE_INST_RET),
            (Op::Resume, all @ [_]) => self.push_all_typed(body, all).map(|()| FUNC_CODE_INST_RESUME),
            (Op::Unreachable, []) => Ok(FUNC_CODE_INST_UNREACHABLE),
            (Op::Br, target @ [_]) => self.push_blocks(target).map(|()| FUNC_CODE_INST_BR),
            (Op::Br, [condition, targets @ ..]) => {
                self.push_blocks(targets).and(self.push(*condition)).map(|()| FUNC_CODE_INST_BR)
            }
            (op @ (Op::Switch | Op::IndirectBr), [selector, rest @ ..]) => {
                self.fields.push(self.type_of(body, *selector));
                self.push(*selector)?;
                for &operand in rest {
                    self.fields.push(if operand.as_const().is_some() {
                        self.value(operand)?.into()
                    } else {
                        self.block(operand)?
                    });
                }
                Ok(if op == Op::Switch { FUNC_CODE_INST_SWITCH } else { FUNC_CODE_INST_INDIRECTBR })
            }
            (Op::LandingPad { cleanup }, clauses) => {
                self.fields.extend([self.numbers.ty(body[id].ty), cleanup.into(), clauses.len() as u64]);
                for &clause in clauses {
                    let ctx = &self.module.ctx;
                    self.fields
                        .push(matches!(ctx.types[body.type_of(ctx, clause)], Type::Array { .. }).into());
                    self.push_typed(body, clause)?;
                }
                Ok(FUNC_CODE_INST_LANDINGPAD)
            }
            (op, [pad, rest @ ..]) => self.push(*pad).and_then(|()| self.funclet_instruction(body, op, rest)),
            _ => Err(WRONG_OPERANDS),
        }
    }

    /// What follows the pad that the instruction is within or returns from.
    fn funclet_instruction(&mut self, body: &Body, op: Op, rest: &[Value]) -> Result<u32> {
        match op {
            Op::CatchRet => self.push_blocks(rest).map(|()| FUNC_CODE_INST_CATCHRET),
            Op::CleanupRet => self.push_blocks(rest).map(|()| FUNC_CODE_INST_CLEANUPRET),
            Op::CatchSwitch { has_unwind } => {
                self.fields.push(rest.len().saturating_sub(has_unwind.into()) as u64);
                self.push_blocks(rest).map(|()| FUNC_CODE_INST_CATCHSWITCH)
            }
            Op::CatchPad | Op::CleanupPad => {
                self.fields.push(rest.len() as u64);
                self.push_all_typed(body, rest)?;
                Ok(if op == Op::CatchPad { FUNC_CODE_INST_CATCHPAD } else { FUNC_CODE_INST_CLEANUPPAD })
            }
            _ => Err(WRONG_OPERANDS),
        }
    }

    /// Appends metadata as if its ID were the number of a value.
    fn push_metadata(&mut self, body: &Body, value: Value) -> Result<()> {
        let id = self.md_operand(body.md_operand(value.as_metadata().ok_or(WRONG_OPERANDS)?))?;
        self.push_fields(&[self.next.wrapping_sub(id as u32).into()])
    }

    fn call(&mut self, body: &Body, id: InstId, call: Call) -> Result<()> {
        let operands = body.call_operands(id);
        for (tag, inputs) in operands.bundles() {
            self.fields.push(self.numbers.bundle_tag(tag));
            inputs.iter().try_for_each(|&input| match input.as_metadata() {
                Some(_) => self.push_fields(&[BUNDLE_METADATA]).and(self.push_metadata(body, input)),
                None => self.push_typed(body, input),
            })?;
            self.emit(FUNC_CODE_OPERAND_BUNDLE);
        }
        let code = self.call_header(body, id, call, operands.targets)?;
        self.fields.push(self.numbers.ty(call.ty));
        self.push_typed(body, operands.callee)?;
        let fixed = self.module.ctx.types.as_function(call.ty).ok_or(WRONG_OPERANDS)?.params.len();
        let (fixed, variadic) = operands.args.split_at_checked(fixed).ok_or(WRONG_OPERANDS)?;
        fixed.iter().try_for_each(|&arg| {
            if arg.as_metadata().is_some() { self.push_metadata(body, arg) } else { self.push(arg) }
        })?;
        self.push_all_typed(body, variadic)?;
        self.emit(code);
        Ok(())
    }

    fn call_header(&mut self, body: &Body, id: InstId, call: Call, targets: &[Value]) -> Result<u32> {
        let (convention, flags) = (u64::from(call.convention.0), body[id].flags);
        let bits = convention << call_bits::CONVENTION_SHIFT | call_bits::EXPLICIT_TYPE | call.tail.code();
        self.fields.push(self.numbers.attribute_list(call.attributes));
        match (body[id].op, targets) {
            (Op::Call(_), _) if flags.is_empty() => self.push_fields(&[bits]).map(|()| FUNC_CODE_INST_CALL),
            (Op::Call(_), _) => self
                .push_fields(&[bits | call_bits::FAST_MATH, flags.fast_math_bits()])
                .map(|()| FUNC_CODE_INST_CALL),
            (Op::Invoke(_), [_, _]) => {
                self.fields.push(convention | call_bits::INVOKE_EXPLICIT_TYPE);
                self.push_blocks(targets).map(|()| FUNC_CODE_INST_INVOKE)
            }
            (Op::CallBr(_), [default, indirect @ ..]) => {
                self.fields.extend([bits, self.block(*default)?, indirect.len() as u64]);
                self.push_blocks(indirect).map(|()| FUNC_CODE_INST_CALLBR)
            }
            _ => Err(WRONG_OPERANDS),
        }
    }
}
