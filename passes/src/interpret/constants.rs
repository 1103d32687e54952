//! The values of constants, and the memory of globals.

use bcforge_ir::{Align, ConstId, Constant, Flags, GlobalId, GlobalKind, Op, TypeId};

use super::memory::Byte;
use super::operations::Typed;
use super::stop::{Result, Stop};
use super::{Datum, Machine};

/// At least what any type asks for.
pub(super) const OBJECT_ALIGNMENT: u64 = 256;

impl Machine<'_> {
    /// Gives every global an address, and then its first value.
    pub(super) fn place_globals(&mut self) -> Result<()> {
        let globals = &self.module.globals;
        for id in globals.variables().chain(globals.functions()) {
            let size = globals[id].as_variable().map_or(0, |_| self.layout.alloc_size(globals[id].ty));
            let align = globals[id].align.unwrap_or_default().max(Align::at_least(OBJECT_ALIGNMENT));
            let address = self.memory.allocate(size, align, self.options.fill)?;
            self.addresses.insert(id, address);
            self.globals.insert(address, id);
        }
        for id in globals.variables() {
            let Some(variable) = globals[id].as_variable() else { continue };
            let (address, ty) = (self.addresses[&id], globals[id].ty);
            // A GPU's shared variables are declared as poison, and start as whatever is there.
            if let Some(value) =
                variable.initializer.filter(|&it| !self.module.ctx.constants.is_undefined(it))
            {
                let value = self.constant(value)?;
                self.layout.encode(ty, &value, self.memory.write(address, self.layout.store_size(ty))?)?;
            }
            if variable.is_constant {
                self.memory.protect(address);
            }
        }
        Ok(())
    }

    /// The address of a global.
    pub fn address_of(&mut self, global: GlobalId) -> Result<Datum> {
        match self.module.globals[global].kind {
            GlobalKind::Alias(target) => self.constant(target),
            _ => {
                let address = self.addresses.get(&global).ok_or_else(|| Stop::unsupported("an ifunc"))?;
                Ok(Datum::Bits((*address).into()))
            }
        }
    }

    pub(super) fn constant(&mut self, id: ConstId) -> Result<Datum> {
        let constants = &self.module.ctx.constants;
        let ty = constants.ty(id);
        let (op, flags) = match &constants[id] {
            Constant::Int(bits) => return Ok(Datum::Bits((*bits).into())),
            Constant::WideInt(words) => return self.layout.filled(ty, Some(joined(words))),
            Constant::Float(words) => return Ok(Datum::Bits(joined(words))),
            Constant::Null => return self.layout.filled(ty, Some(0)),
            Constant::Undef => return self.unspecified(ty),
            Constant::Poison => return self.layout.filled(ty, None),
            Constant::Data(bytes) => {
                return self.layout.decode(ty, &bytes.iter().copied().map(Some).collect::<Vec<Byte>>());
            }
            Constant::Aggregate(all) => {
                return all.iter().map(|&it| self.constant(it)).collect::<Result<_>>().map(Datum::List);
            }
            Constant::Global(global) => return self.address_of(*global),
            Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => return self.constant(*global),
            Constant::Cast(op, _) => (Op::Cast(*op), Flags::NONE),
            Constant::Binary(op, flags, _) => (Op::Binary(*op), *flags),
            Constant::Gep(gep) => (Op::Gep(gep.source), gep.flags),
            Constant::ExtractElement(_) => (Op::ExtractElement, Flags::NONE),
            Constant::InsertElement(_) => (Op::InsertElement, Flags::NONE),
            Constant::InlineAsm(_) => return Err(Stop::unsupported("inline assembly")),
            _ => return Err(Stop::unsupported("this kind of constant")),
        };
        let operands = constants[id].operands().iter().map(|&it| Ok((constants.ty(it), self.constant(it)?)));
        let operands = operands.collect::<Result<Vec<Typed>>>()?;
        self.operation(op, flags, ty, &operands)
    }

    /// The mask of a `shufflevector`, where `undef` too picks poison.
    pub(super) fn shuffle_mask(&self, mask: ConstId) -> Typed {
        let ctx = &self.module.ctx;
        let ty: TypeId = ctx.constants.ty(mask);
        let lanes = 0..ctx.types.element_count(ty).unwrap_or(0);
        (ty, Datum::List(lanes.map(|lane| ctx.element_bits(mask, lane).map(u128::from).into()).collect()))
    }
}

/// The number in the lowest two words.
pub(super) fn joined(words: &[u64]) -> u128 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 64 | u128::from(low))
}
