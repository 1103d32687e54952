//! Pointers, loads and stores.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{self as ir, AttrKind, InstId, MdKind, MemoryEffects, Ordering, TypeId};
use bcforge_isa::{Reg, op};
use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::access::Pointer;
use super::types::Leaf;
use crate::abi::inputs::{Input, RuntimeValue};
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::lir::{Access, Predicate, Slot, Space, Template, Value, Widths, Words};

/// How far back an address is followed to find the argument that it points into.
const LONGEST_POINTER_CHAIN: usize = 16;

impl Lowerer<'_> {
    pub(super) fn address_space(&self, ty: TypeId) -> u32 {
        self.ctx.types.address_space(self.ctx.types.scalar(ty)).unwrap_or(space::FLAT)
    }

    pub(super) fn pointer_to(&self, space: Space, words: Words, align: u64) -> Pointer {
        Pointer { words, align, access: Access::plain(space, 0), widths: Widths::of(space, self.subtarget) }
    }

    pub(super) fn pointer(&mut self, value: ir::Value, align: u64) -> Result<Pointer> {
        if self.program.chip.is_some() {
            return self.evergreen_pointer(value, align);
        }
        let (number, mut words) = (self.address_space(self.type_of(value)), self.value(value)?);
        let space = match number {
            space::FLAT if !self.subtarget.has(op::FLAT_LOAD_B32) => {
                return Err(self.subtarget.lacks("a flat access"));
            }
            space::FLAT => Space::Flat,
            space::REGION if !self.subtarget.has(op::DS_ORDERED_COUNT) => {
                return Err(self.subtarget.lacks("GDS"));
            }
            space::REGION => Space::Region,
            space::GLOBAL | space::CONSTANT | space::CONSTANT_32BIT => Space::Global,
            space::LOCAL => Space::Local,
            space::PRIVATE => Space::Private,
            space::BUFFER_FAT_POINTER => Space::Buffer,
            other => return Err(Fault::unsupported(format!("an access to address space {other}"))),
        };
        if number == space::CONSTANT_32BIT {
            words.push(self.b.constant(self.routine.high_address_bits));
        }
        let words = words.iter().map(|&word| self.b.defined(word)).collect();
        Ok(self.pointer_to(space, words, align))
    }

    pub(super) fn load_value(&mut self, pointer: &Pointer, ty: TypeId) -> Result<Words> {
        self.join_all(self.leaves(ty)?, |this, Leaf { shape, offset }| {
            let at = this.b.advance_by(pointer, offset);
            let packed = this.b.load_bytes(&at, shape.bits().div_ceil(8));
            Ok(this.b.unpack(shape, &packed))
        })
    }

    pub(super) fn store_value(&mut self, pointer: &Pointer, ty: TypeId, mut words: &[Value]) -> Result<()> {
        for Leaf { shape, offset } in self.leaves(ty)? {
            let mut packed = self.b.pack(shape, words.split_off(..shape.words()).unwrap_or_default());
            if !shape.bits().is_multiple_of(8) {
                packed = self.b.clean(&packed, shape.bits(), false);
            }
            let at = self.b.advance_by(pointer, offset);
            self.b.store_bytes(&at, &packed, shape.bits().div_ceil(8));
        }
        Ok(())
    }

    pub(super) fn load(&mut self, inst: InstId, access: ir::Access) -> Result<Words> {
        let (address, ty) = (self.body.operands(inst)[0], self.body[inst].ty);
        let mut pointer = self.pointer(address, access.align.bytes())?;
        let is_plain = !access.volatile && access.ordering == Ordering::NotAtomic;
        pointer.access.is_unchanging =
            is_plain && pointer.space() == Space::Global && self.is_unchanging(inst, address);
        self.with_memory_model(inst, access, &mut pointer, ty, |this, pointer| this.load_value(pointer, ty))
    }

    pub(super) fn store(&mut self, inst: InstId, access: ir::Access) -> Result<()> {
        let operands = self.body.operands(inst);
        let (ty, words) = (self.type_of(operands[0]), self.value(operands[0])?);
        let mut pointer = self.pointer(operands[1], access.align.bytes())?;
        self.with_memory_model(inst, access, &mut pointer, ty, |this, pointer| {
            this.store_value(pointer, ty, &words)
        })
    }

    /// Whether what a load reads is as it was when the kernel started. The scalar cache knows of no stores.
    fn is_unchanging(&self, load: InstId, address: ir::Value) -> bool {
        if matches!(self.address_space(self.type_of(address)), space::CONSTANT | space::CONSTANT_32BIT)
            || self.body.attachment(load, MdKind::INVARIANT_LOAD).is_some()
        {
            return true;
        }
        let base_of = |value: &ir::Value| {
            let inst = value.as_inst().filter(|&inst| {
                matches!(self.body[inst].op, ir::Op::Gep(_) | ir::Op::Cast(ir::CastOp::AddrSpaceCast))
            })?;
            Some(self.body.operands(inst)[0])
        };
        let argument = std::iter::successors(Some(address), base_of)
            .take(LONGEST_POINTER_CHAIN)
            .find_map(ir::Value::as_arg);
        let is_private_input = argument.is_some_and(|number| {
            let attributes = self.ctx.attributes.of_param(self.routine.attributes, number as usize);
            attributes.has(AttrKind::NoAlias) && attributes.has(AttrKind::ReadOnly)
        });
        self.stack.is_entry && (!self.memory_is_written || is_private_input)
    }

    /// Fences and atomics count, since they make the stores of other waves visible.
    pub(super) fn may_write_global(&self, inst: InstId) -> bool {
        match self.body[inst].op {
            ir::Op::Store(_) => !matches!(
                self.address_space(self.type_of(self.body.operands(inst)[1])),
                space::LOCAL | space::PRIVATE
            ),
            ir::Op::Load(access) => access.ordering > Ordering::Monotonic,
            ir::Op::Fence(..) | ir::Op::CmpXchg { .. } | ir::Op::AtomicRmw(..) => true,
            ir::Op::Call(call) => {
                let callee = self.callee(inst);
                let declared =
                    callee.and_then(|id| self.program.module.globals[id].as_function()).map(|f| f.attributes);
                let mut effects = declared
                    .into_iter()
                    .chain([call.attributes])
                    .filter_map(|list| self.ctx.attributes.of_function(list).int(AttrKind::Memory));
                let is_hint =
                    callee.and_then(|id| self.program.intrinsic(id)).is_some_and(super::intrinsic::is_hint);
                !is_hint && effects.all(|bits| MemoryEffects(bits).may_write())
            }
            _ => false,
        }
    }

    /// The blocks that can be reached from a write to global memory.
    pub(super) fn blocks_after_writes(
        &self,
        cfg: &Cfg,
        blocks: &[ir::BlockId],
    ) -> SecondaryMap<ir::BlockId, bool> {
        let writes =
            |&block: &ir::BlockId| self.body.insts(block).iter().any(|&inst| self.may_write_global(inst));
        let mut work: Vec<ir::BlockId> = blocks.iter().copied().filter(writes).collect();
        let mut is_after = SecondaryMap::new();
        while let Some(block) = work.pop() {
            work.extend(
                cfg.successors(block).iter().filter(|&&next| !std::mem::replace(&mut is_after[next], true)),
            );
        }
        is_after
    }

    pub(super) fn gep(&mut self, source: TypeId, operands: &[ir::Value], ty: TypeId) -> Result<Words> {
        let (types, layout) = (&self.ctx.types, &self.program.layout);
        // Each variable index with its stride, and the sum of all that is constant.
        let (mut variables, mut strides, mut constant) =
            (SmallVec::<[_; 4]>::from_slice(&operands[..1]), SmallVec::<[u64; 3]>::new(), 0u64);
        let mut current = source;
        for (position, &index) in operands[1..].iter().enumerate() {
            if position > 0 && types.as_struct(current).is_some() {
                let field = index.as_const().and_then(|id| self.ctx.uniform_int(id)).unwrap_or(0);
                constant = constant.wrapping_add(layout.field_offsets(types, current)[field as usize]);
                current = types.element(current, field).unwrap_or(current);
                continue;
            }
            if position > 0 {
                current = types.element(current, 0).unwrap_or(current);
            }
            if types.is_scalable(current) {
                return Err(Fault::unsupported("a scalable vector"));
            }
            let stride = layout.alloc_size(types, current);
            match index
                .as_const()
                .filter(|_| types.vector_shape(self.type_of(index)).is_none())
                .and_then(|id| self.ctx.as_i64(id))
            {
                Some(count) => constant = constant.wrapping_add(stride.wrapping_mul(count as u64)),
                None => {
                    variables.push(index);
                    strides.push(stride);
                }
            }
        }
        let shape = self.shape(ty)?;
        let count = if shape.scalar.is_fat_pointer { 1 } else { shape.scalar.words() };
        let sums = self.map_elements(&variables, |b, x| {
            let mut terms: SmallVec<[Words; 3]> = smallvec![Words::from_slice(&x[0].words[..count])];
            for (index, &stride) in x[1..].iter().zip(&strides) {
                let (index, stride) =
                    (b.extend(index.words, index.scalar.bits, true, count), b.constant_words(stride, count));
                terms.push(b.multiply(&index, &stride));
            }
            let mut sum = b.sum_address(&terms, constant);
            x[0].words[count..].iter().for_each(|&word| sum.push(word));
            sum
        })?;
        Ok(sums.iter().copied().cycle().take(shape.words()).collect())
    }

    /// The upper half of the flat addresses that mean LDS or private memory.
    pub(super) fn aperture(&mut self, space: u32) -> Value {
        let is_local = space == space::LOCAL;
        if !self.subtarget.has_aperture_registers() {
            return self.runtime_value(if is_local {
                RuntimeValue::SharedBase
            } else {
                RuntimeValue::PrivateBase
            })[0];
        }
        let base = if is_local { Reg::SHARED_BASE } else { Reg::PRIVATE_BASE };
        self.b.machine(Template::new(op::S_MOV_B64, &[Slot::Scalar(2)], &[Slot::Reg(base)]).pure(), &[])[1]
    }

    /// Loads what the runtime tells a chip that has no register for it.
    pub(super) fn runtime_value(&mut self, value: RuntimeValue) -> Words {
        let input = Input::for_runtime_values(self.program.code_object_version);
        let base = self.input(input);
        let Some((offset, bytes)) = value.place(input) else { return base };
        let offset = self.b.constant64(offset.into());
        let address = self.b.add_pairs(&base, &offset);
        self.b.pure(
            crate::lir::Op::Load(Access::constant(bytes)),
            &address,
            &[false; 2][..usize::from(bytes / 4)],
        )
    }

    pub(super) fn cast_address_space(&mut self, value: ir::Value, ty: TypeId) -> Result<Words> {
        if self.program.chip.is_some() {
            return self.evergreen_cast(value, ty);
        }
        let (from, to) = (self.address_space(self.type_of(value)), self.address_space(ty));
        let is_segment = |number: u32| matches!(number, space::LOCAL | space::PRIVATE);
        let sizes = (self.shape(self.type_of(value))?.scalar.bits, self.shape(ty)?.scalar.bits);
        match (from, to) {
            (_, space::FLAT) if is_segment(from) => {
                let aperture = self.aperture(from);
                self.map_elements(&[value], |b, x| {
                    let (is_null, null) =
                        (b.compare_const(Predicate::Eq, x[0].words[0], space::null(from)), b.constant64(0));
                    b.select_each(is_null, &null, &[x[0].words[0], aperture])
                })
            }
            (space::FLAT, _) if is_segment(to) => self.map_elements(&[value], |b, x| {
                let (zero, null) = (b.constant64(0), b.constant(space::null(to)));
                let is_null = b.compare_pairs(Predicate::Eq, x[0].words, &zero);
                smallvec![b.select(is_null, null, x[0].words[0])]
            }),
            (space::BUFFER_RESOURCE, space::BUFFER_FAT_POINTER) => self.map_elements(&[value], |b, x| {
                [b.constant(0)].into_iter().chain(x[0].words.iter().copied()).collect()
            }),
            (_, space::BUFFER_FAT_POINTER)
                if let Some(id) = value
                    .as_const()
                    .filter(|&id| self.ctx.constants.is_zero(id) || self.ctx.constants.is_undefined(id)) =>
            {
                self.blank(ty, self.ctx.constants.is_zero(id))
            }
            (space::BUFFER_FAT_POINTER, _) | (_, space::BUFFER_FAT_POINTER) => {
                Err(Fault::unsupported("this cast of a fat pointer"))
            }
            (space::CONSTANT_32BIT, _) if sizes.1 == 64 => {
                let high = self.b.constant(self.routine.high_address_bits);
                self.map_elements(&[value], |_, x| smallvec![x[0].words[0], high])
            }
            _ if sizes == (64, 64) || (sizes.0, to) == (64, space::CONSTANT_32BIT) => {
                self.map_elements(&[value], |b, x| b.truncate(x[0].words, sizes.1))
            }
            // No address is in both spaces, so the result is poison.
            _ => self.blank(ty, false),
        }
    }
}
