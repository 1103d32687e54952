//! Constants, constant expressions and the addresses of globals.

use bcforge_ir::{self as ir, ConstId, Constant, GlobalId};
use smallvec::smallvec;

use super::Lowerer;
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::lir::{Access, Op, Slot, Template, Words};
use crate::mir::Kind;
use crate::module::Symbol;

impl Lowerer<'_> {
    pub(super) fn constant(&mut self, id: ConstId) -> Result<Words> {
        let ty = self.ctx.constants.ty(id);
        let operands =
            || self.ctx.constants[id].operands().iter().map(|&id| id.into()).collect::<Vec<ir::Value>>();
        match self.ctx.constants[id] {
            Constant::Int(bits) => self.number(&[bits], ty),
            Constant::WideInt(ref parts) => self.number(parts, ty),
            Constant::Float(ref parts) => self.number(parts, ty),
            Constant::Null => self.blank(ty, true),
            Constant::Undef | Constant::Poison => self.blank(ty, false),
            Constant::Data(_) => {
                let element = self.ctx.types.element(ty, 0).unwrap_or(ty);
                let count = (self.word_count(ty)? / self.word_count(element)?) as u64;
                let bits = (0..count).filter_map(|index| self.ctx.element_bits(id, index));
                self.join_all(bits, |this, bits| this.number(&[bits], element))
            }
            Constant::Aggregate(ref elements) => self.join_all(elements.iter().copied(), Self::constant),
            Constant::Global(global) => self.address_of(global),
            Constant::DsoLocalEquivalent(inner) | Constant::NoCfi(inner) => self.constant(inner),
            Constant::Cast(op, value) => self.cast(op, value.into(), ty),
            Constant::Binary(op, flags, _) => self.binary(op, flags, None, &operands()),
            Constant::Gep(ref gep) => self.gep(gep.source, &operands(), ty),
            Constant::ExtractElement(_) => self.extract_element(&operands()),
            Constant::InsertElement(_) => self.insert_element(&operands()),
            Constant::ShuffleVector(_) => self.shuffle(&operands()),
            _ => Err(Fault::unsupported("this kind of constant")),
        }
    }

    /// The words that `lower` gives for each item, one after another.
    pub(super) fn join_all<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut lower: impl FnMut(&mut Self, T) -> Result<Words>,
    ) -> Result<Words> {
        let items = items.into_iter();
        let mut words = Words::with_capacity(items.size_hint().0);
        for item in items {
            lower(self, item)?.iter().for_each(|&word| words.push(word));
        }
        Ok(words)
    }

    /// A scalar from its 64-bit parts. A narrow one has its sign extended, which keeps small negative numbers inline.
    fn number(&mut self, parts: &[u64], ty: ir::TypeId) -> Result<Words> {
        let shape = self.shape(ty)?;
        let word = |index: usize| parts.get(index / 2).map_or(0, |part| (part >> (32 * (index % 2))) as u32);
        let mut words = Words::new();
        match shape.scalar.bits {
            1 => words.push(self.b.truth(word(0) != 0)),
            bits @ ..32 if shape.scalar.float.is_none() => {
                words.push(self.b.constant(((word(0) << (32 - bits)) as i32 >> (32 - bits)) as u32));
            }
            _ => (0..shape.scalar.words()).for_each(|index| words.push(self.b.constant(word(index)))),
        }
        (0..shape.words() - words.len()).for_each(|index| words.push(words[index]));
        Ok(words)
    }

    /// The 32-bit value that the driver gives a symbol.
    pub(super) fn absolute(&mut self, symbol: Symbol) -> Words {
        self.b.machine(Template::of_kind(Kind::Absolute(symbol), &[Slot::Scalar(1)], &[]).pure(), &[])
    }

    fn address_of(&mut self, id: GlobalId) -> Result<Words> {
        if self.program.chip.is_some() {
            return self.evergreen_address(id);
        }
        let global = &self.program.module.globals[id];
        let address_space = global.address_space(self.ctx);
        if let (ir::GlobalKind::Alias(aliasee), space::LOCAL) = (&global.kind, address_space) {
            return self.constant(*aliasee);
        }
        match address_space {
            space::LOCAL if self.program.is_placed_by_driver(id) => {
                return Ok(self.absolute(Symbol::Global(id)));
            }
            space::REGION => {
                let reserved = self.stack.gds_bytes - self.program.lds.gds_size();
                return Ok(smallvec![
                    self.b.constant(reserved.wrapping_add(self.program.lds.gds_address(id)))
                ]);
            }
            space::LOCAL => {
                return Ok(smallvec![self.b.constant(self.program.lds.address(self.routine.id, id))]);
            }
            space::FLAT | space::GLOBAL | space::CONSTANT | space::CONSTANT_32BIT => {}
            other => return Err(Fault::unsupported(format!("a global in address space {other}"))),
        }
        let is_local = global.dso_local || global.implies_dso_local();
        let through_table = !is_local || global.linkage == ir::Linkage::ExternWeak;
        let mut address = self.b.pure(Op::Address { symbol: id, through_table }, &[], &[false; 2]);
        if through_table {
            let access = Access::constant(8);
            address = self.b.pure(Op::Load(access), &address, &[false; 2]);
        }
        address.truncate(self.shape(self.ctx.constants.ty(global.address()))?.words());
        Ok(address)
    }
}
