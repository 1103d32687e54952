//! Calls, and the form in which values cross them.
//!
//! A value is passed as *parts* of one register each: its words, except that an `i1` is 0 or 1 and
//! a vector of 16-bit elements is packed. Before gfx8 nothing is packed, and a 16-bit float goes as a `float`.

use bcforge_ir::{self as ir, AttrKind, AttrListId, AttrSet, Constant, FloatKind, InstId, TypeId};
use bcforge_isa::{Generation, Reg};

use super::Lowerer;
use super::access::Pointer;
use super::bits::{Shape, words_for};
use super::float::Real;
use super::transfer::Source;
use super::types::Leaf;
use crate::abi::STACK_ALIGN;
use crate::abi::calls::{Convention, Location, Locations};
use crate::abi::inputs::{Input, InputSet};
use crate::error::{Fault, Result};
use crate::limits::MAX_FRAME_BYTES;
use crate::lir::{IntOp, Op, Slot, Space, Template, Value, Words, low_bits};
use crate::mir::Kind;

/// Whether a narrow integer is extended to fill its register, and if so whether with its sign.
pub(super) type Extension = Option<bool>;

pub(super) fn extension(attributes: &AttrSet) -> Extension {
    (attributes.has(AttrKind::SExt) || attributes.has(AttrKind::ZExt)).then(|| attributes.has(AttrKind::SExt))
}

/// How one argument is passed.
pub(super) enum Passing {
    Words {
        locations: Vec<Location>,
        extension: Extension,
    },
    /// `byval`: what it points to is copied to the stack.
    Copy {
        offset: u32,
        size: u32,
        align: u64,
    },
    /// `byval`: the copy is in the caller's frame, and its address is passed.
    AddressOfCopy {
        location: Location,
        size: u32,
        align: u64,
    },
}

impl Passing {
    pub fn locations(&self) -> &[Location] {
        match self {
            Passing::Words { locations, .. } => locations,
            Passing::Copy { .. } => &[],
            Passing::AddressOfCopy { location, .. } => std::slice::from_ref(location),
        }
    }
}

/// Fat pointers are passed as all their resources, and then all their offsets.
pub(super) fn join_fat_pointers(shape: Shape, parts: &[Value]) -> Words {
    let (resources, offsets) = parts.split_at(4 * shape.len);
    offsets
        .iter()
        .zip(resources.chunks(4))
        .flat_map(|(offset, resource)| [offset].into_iter().chain(resource))
        .copied()
        .collect()
}

/// The operands of a call instruction.
struct Outgoing {
    slots: Vec<Slot>,
    values: Words,
}

impl Outgoing {
    fn pin(&mut self, reg: Reg, values: &[Value]) {
        self.slots.push(Slot::Pinned(reg));
        self.values.extend_from_slice(values);
    }
}

impl Lowerer<'_> {
    fn is_packed(&self, shape: Shape) -> bool {
        shape.scalar.bits == 16 && shape.len > 1 && !self.subtarget.is_before(Generation::Gfx8)
    }

    /// The kind of its elements, if they cross a call as `float`s.
    fn widened_kind(&self, shape: Shape) -> Option<FloatKind> {
        shape.scalar.float.filter(|kind| kind.bits() == 16 && self.subtarget.is_before(Generation::Gfx8))
    }

    pub(super) fn parts_in(&self, shape: Shape) -> usize {
        if self.is_packed(shape) { words_for(shape.bits()) } else { shape.words() }
    }

    pub(super) fn part_count(&self, ty: TypeId) -> Result<usize> {
        Ok(self.leaves(ty)?.iter().map(|leaf| self.parts_in(leaf.shape)).sum())
    }

    pub(super) fn returns_in_memory(&self, ty: TypeId, convention: Convention) -> Result<bool> {
        Ok(self.part_count(ty)? > convention.result_vgprs())
    }

    pub(super) fn split_into_parts(
        &mut self,
        ty: TypeId,
        mut words: &[Value],
        extension: Extension,
    ) -> Result<Words> {
        self.join_all(self.leaves(ty)?, |this, Leaf { shape, .. }| {
            let words = words.split_off(..shape.words()).unwrap_or_default();
            Ok(match extension.or((shape.scalar.bits == 1).then_some(false)) {
                _ if this.is_packed(shape) => this.b.pack(shape, words),
                _ if shape.scalar.is_fat_pointer => {
                    let resources = shape.elements(words).flat_map(|pointer| &pointer[1..]);
                    resources.chain(shape.elements(words).map(|pointer| &pointer[0])).copied().collect()
                }
                _ if let Some(kind) = this.widened_kind(shape) => words
                    .iter()
                    .map(|&word| this.b.convert(Real::new(kind, &[word]), FloatKind::Float).top())
                    .collect(),
                Some(is_signed) => shape
                    .elements(words)
                    .flat_map(|element| this.b.clean(element, shape.scalar.bits, is_signed))
                    .collect(),
                None => Words::from_slice(words),
            })
        })
    }

    pub(super) fn join_parts(
        &mut self,
        ty: TypeId,
        mut parts: &[Value],
        extension: Extension,
    ) -> Result<Words> {
        self.join_all(self.leaves(ty)?, |this, Leaf { shape, .. }| {
            let parts = parts.split_off(..this.parts_in(shape)).unwrap_or_default();
            if let (Some(false), [word]) = (extension, parts) {
                this.b.assume(*word, low_bits(shape.bits()));
            }
            Ok(match this.is_packed(shape) {
                true => this.b.unpack(shape, parts),
                false if shape.scalar.is_fat_pointer => join_fat_pointers(shape, parts),
                false if let Some(kind) = this.widened_kind(shape) => parts
                    .iter()
                    .map(|&part| match kind {
                        FloatKind::BFloat => this.b.int_const(IntOp::LShr, part, 16),
                        _ => this.b.convert(Real::new(FloatKind::Float, &[part]), kind).top(),
                    })
                    .collect(),
                false => shape
                    .elements(parts)
                    .flat_map(|element| this.b.truncate(element, shape.scalar.bits))
                    .collect(),
            })
        })
    }

    /// Gives argument `index` its locations. Its attributes are those of all the `lists`.
    pub(super) fn passing(
        &self,
        locations: &mut Locations,
        ty: TypeId,
        lists: &[AttrListId],
        index: usize,
    ) -> Result<Passing> {
        let sets = || lists.iter().map(|&list| self.ctx.attributes.of_param(list, index));
        if let Some(pointee) = sets().find_map(|set| set.ty(AttrKind::ByVal)) {
            let (types, layout) = (&self.ctx.types, &self.program.layout);
            let align = sets()
                .find_map(|set| set.int(AttrKind::Alignment))
                .unwrap_or(layout.abi_align(types, pointee).bytes());
            let size = layout.alloc_size(types, pointee);
            if size.saturating_add(locations.stack_bytes.into()).max(align) > MAX_FRAME_BYTES {
                return Err(Fault::limit(format!(
                    "the arguments take more than {MAX_FRAME_BYTES} bytes of stack"
                )));
            }
            if self.address_space(ty) != crate::abi::space::PRIVATE {
                return Err(Fault::unsupported("a byval argument outside address space 5"));
            }
            let size = size as u32;
            return Ok(match locations.address_of_copy() {
                Some(location) => Passing::AddressOfCopy { location, size, align },
                None => Passing::Copy { offset: locations.memory(size, align as u32), size, align },
            });
        }
        let in_sgprs = sets().any(|set| set.has(AttrKind::InReg));
        let is_vector = self.ctx.types.vector_shape(ty).is_some();
        let mut places = Vec::new();
        for Leaf { shape, .. } in self.leaves(ty)? {
            match shape.bits() == 1 && !is_vector {
                true => places.push(locations.truth_value(in_sgprs)),
                false => places.extend((0..self.parts_in(shape)).map(|_| locations.word(in_sgprs))),
            }
        }
        Ok(Passing::Words { locations: places, extension: sets().find_map(extension) })
    }

    pub(super) fn call(&mut self, inst: InstId, call: ir::Call) -> Result<Words> {
        let (operands, ty) = (self.body.call_operands(inst), self.body[inst].ty);
        let constant = operands.callee.as_const().map(|id| &self.ctx.constants[id]);
        match (constant, self.callee(inst)) {
            (Some(Constant::InlineAsm(asm)), _) => return self.inline_asm(asm, inst),
            (_, Some(id)) if let Some(name) = self.program.intrinsic(id) => {
                return self.intrinsic(name, inst, call);
            }
            (_, Some(id)) if self.program.module.name_of(id).starts_with(b"llvm.") => {
                return Err(Fault::unsupported("an intrinsic that LLVM 22 does not know"));
            }
            // Such a call is undefined behaviour.
            (Some(Constant::Null | Constant::Undef | Constant::Poison), _) => return self.blank(ty, false),
            _ => {}
        }
        let Some(convention) = Convention::of(call.convention) else {
            let name = call.convention.keyword().unwrap_or("given");
            return Err(Fault::unsupported(format!("a call with the convention {name}")));
        };
        let signature = self.ctx.types.as_function(call.ty).filter(|signature| signature.variadic);
        let fixed = signature.map(|signature| signature.params.len());
        (self.stack.has_calls, self.stack.calls[convention as usize]) = (true, true);
        let declared = self.callee(inst).and_then(|id| self.program.module.globals[id].as_function());
        let lists: Vec<AttrListId> =
            [call.attributes].into_iter().chain(declared.map(|function| function.attributes)).collect();
        let mut outgoing = Outgoing { slots: vec![Slot::Uniform(2)], values: self.value(operands.callee)? };
        let mut locations = Locations::new(self.subtarget, convention);
        let mut result_slot = None;
        if self.returns_in_memory(ty, convention)? {
            let slot =
                self.frame_object(self.program.layout.alloc_size(&self.ctx.types, ty), STACK_ALIGN.into())?;
            self.pass_word(locations.word(false), slot.words[0], &mut outgoing);
            result_slot = Some(slot);
        }
        for (index, &arg) in operands.args.iter().enumerate().take(fixed.unwrap_or(usize::MAX)) {
            let passing = self.passing(&mut locations, self.type_of(arg), &lists, index)?;
            self.pass(arg, &passing, &mut outgoing)?;
        }
        if let Some(fixed) = fixed {
            let address = self.store_variable_arguments(operands.args, fixed, call.attributes)?;
            address.into_iter().for_each(|word| self.pass_word(locations.word(false), word, &mut outgoing));
        }
        if convention == Convention::C {
            self.pass_inputs(self.program.inputs_for_call(self.routine.id, inst), &mut outgoing);
        }

        let count = if result_slot.is_some() { 0 } else { self.part_count(ty)? };
        let results: Vec<Slot> = (0..count as u16).map(|number| Slot::Pinned(Reg::vgpr(number, 1))).collect();
        let parts =
            self.b.machine(Template::of_kind(Kind::Call, &results, &outgoing.slots), &outgoing.values);
        // Recomputing is cheaper than keeping values over the call.
        self.b.forget_available();
        match result_slot {
            Some(slot) => self.load_value(&slot, ty),
            None => self.join_parts(
                ty,
                &parts,
                lists.iter().find_map(|&list| extension(self.ctx.attributes.of_result(list))),
            ),
        }
    }

    fn outgoing_slot(&mut self, offset: u32) -> Pointer {
        let base = self.b.append(Op::OutgoingBase, &[], [false]);
        self.b.advance_by(&self.pointer_to(Space::Private, base, STACK_ALIGN.into()), offset.into())
    }

    fn pass_word(&mut self, location: Location, word: Value, outgoing: &mut Outgoing) {
        match location {
            Location::Register(reg) => outgoing.pin(reg, &[word]),
            Location::Stack(offset) => {
                let slot = self.outgoing_slot(offset);
                self.b.store_bytes(&slot, &[word], 4);
            }
        }
    }

    fn pass(&mut self, arg: ir::Value, passing: &Passing, outgoing: &mut Outgoing) -> Result<()> {
        match *passing {
            Passing::Words { ref locations, extension } => {
                let words = self.value(arg)?;
                let parts = self.split_into_parts(self.type_of(arg), &words, extension)?;
                locations
                    .iter()
                    .zip(parts)
                    .for_each(|(&location, part)| self.pass_word(location, part, outgoing));
            }
            Passing::Copy { offset, size, align } => {
                let copy = self.outgoing_slot(offset);
                self.copy_pointee(arg, &copy, size, align)?;
            }
            Passing::AddressOfCopy { location, size, align } => {
                let copy = self.frame_object(size.into(), align)?;
                self.copy_pointee(arg, &copy, size, align)?;
                self.pass_word(location, copy.words[0], outgoing);
            }
        }
        Ok(())
    }

    pub(super) fn copy_pointee(&mut self, arg: ir::Value, to: &Pointer, size: u32, align: u64) -> Result<()> {
        let (from, length) = (Source::Memory(self.pointer(arg, align)?), self.b.constant(size));
        self.b.transfer(to, &from, &[length]);
        Ok(())
    }

    fn pass_inputs(&mut self, wanted: InputSet, outgoing: &mut Outgoing) {
        for input in wanted.iter().filter(|&input| !self.inputs[input as usize].is_empty()) {
            input
                .argument_sgprs(self.subtarget)
                .into_iter()
                .for_each(|reg| outgoing.pin(reg, &self.inputs[input as usize]));
        }
        if Input::ITEM_IDS.iter().any(|&id| wanted.has(id)) {
            let packed = self.frame.packed_item_ids.unwrap_or_else(|| {
                let zero = self.b.constant(0);
                Input::ITEM_IDS.into_iter().zip(0..).fold(zero, |packed, (input, axis)| {
                    let id = self.inputs[input as usize].first().copied().unwrap_or(zero);
                    let placed = self.b.int_const(IntOp::Shl, id, Input::ITEM_ID_BITS * axis);
                    self.b.or(placed, packed)
                })
            });
            outgoing.pin(Input::PACKED_ITEM_IDS, &[packed]);
        }
    }
}
