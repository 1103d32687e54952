//! How a function starts and ends, and what it keeps on the stack.

use bcforge_ir::{self as ir, InstId, TypeId};
use bcforge_isa::{Features, Reg, op};
use smallvec::smallvec;

use super::Lowerer;
use super::access::Pointer;
use super::call::Passing;
use super::types::Leaf;
use crate::abi::calls::{Convention, Location, Locations};
use crate::abi::inputs::Input;
use crate::abi::{RETURN_ADDRESS, STACK_ALIGN, STACK_POINTER};
use crate::error::{Fault, Result};
use crate::limits::MAX_FRAME_BYTES;
use crate::lir::{Access, IntOp, Op, Slot, Space, Template, Value, Words, low_bits};
use crate::mir::Kind;
use crate::module::{Kernel, Role};

/// The bits that the address of a frame may have.
const FRAME_ADDRESS_BITS: u32 = 0x00ff_fff0;

/// What the entry block leaves for later.
#[derive(Default)]
pub(super) struct Frame {
    pub return_address: Words,
    /// Where a result that is too large for registers goes.
    result_pointer: Option<Pointer>,
    /// The three work-item IDs in one word, if they arrived so.
    pub packed_item_ids: Option<Value>,
    /// The first dwords of a kernel's arguments.
    preloaded: Words,
    /// The register of each argument of a shader that takes just one.
    pub argument_registers: Vec<Option<Reg>>,
    /// The address of a function's variable arguments.
    pub variable_arguments: Words,
    /// What Mesa passes a shader in `s[0:1]`.
    pub buffer_pointer: Words,
}

impl Lowerer<'_> {
    pub(super) fn enter(&mut self) -> Result<()> {
        match self.routine.role {
            Role::Kernel(ref kernel) => self.enter_kernel(kernel),
            Role::Shader(stage) => self.enter_shader(stage),
            Role::Function(convention) => self.enter_function(convention),
        }
    }

    /// The value of an input. It is undefined where the convention has none.
    pub(super) fn input(&mut self, input: Input) -> Words {
        let axis = Input::GROUP_IDS.iter().position(|&id| id == input);
        match axis.filter(|_| self.subtarget.has_feature(Features::ARCHITECTED_SGPRS)) {
            Some(0) => self.read_register(Reg::ttmp(9, 1)),
            Some(axis) => {
                let both = self.read_register(Reg::ttmp(7, 1))[0];
                let (op, bits) = if axis == 1 { (IntOp::And, 0xffff) } else { (IntOp::LShr, 16) };
                smallvec![self.b.int_const(op, both, bits)]
            }
            None if self.inputs[input as usize].is_empty() => smallvec![self.b.undef(false); input.words()],
            None => self.inputs[input as usize].clone(),
        }
    }

    /// Defines the registers that hold something on entry, and returns a way to look up their values.
    pub(super) fn receive(&mut self, regs: Vec<Reg>) -> impl Fn(Reg) -> Words + use<> {
        let slots: Vec<Slot> = regs.iter().map(|&reg| Slot::Pinned(reg)).collect();
        let values = self.b.machine(Template::of_kind(Kind::Entry, &slots, &[]), &[]);
        let by_index: hashbrown::HashMap<usize, Value> =
            regs.iter().flat_map(|reg| reg.indices()).zip(values).collect();
        move |reg| reg.indices().map(|index| by_index[&index]).collect()
    }

    fn set_item_ids(&mut self, id_of: impl Fn(&mut Self, usize) -> Value, count: usize) {
        for (axis, input) in Input::ITEM_IDS.into_iter().enumerate().take(count) {
            let (id, greatest) = (id_of(self, axis), self.routine.group_sizes[axis] - 1);
            self.b.assume(id, low_bits(32 - greatest.leading_zeros()));
            self.inputs[input as usize] = smallvec![id];
        }
    }

    fn unpack_item_ids(&mut self, packed: Value, count: usize) {
        self.frame.packed_item_ids = Some(packed);
        let id_of = |this: &mut Self, axis: usize| {
            let shifted = this.b.int_const(IntOp::LShr, packed, Input::ITEM_ID_BITS * axis as u32);
            this.b.int_const(IntOp::And, shifted, low_bits(Input::ITEM_ID_BITS))
        };
        self.set_item_ids(id_of, count);
    }

    fn enter_kernel(&mut self, kernel: &Kernel) -> Result<()> {
        let (entry, is_packed) = (&kernel.entry, self.subtarget.has_feature(Features::PACKED_WORKITEM_IDS));
        let inputs = || self.routine.inputs.iter().filter_map(|input| Some((input, entry.sgprs(input)?)));
        (self.given.start, self.given.vgprs) =
            (Some(entry.start), if is_packed { 1 } else { entry.item_ids as u16 });
        let vgprs = (0..self.given.vgprs).map(|number| Reg::vgpr(number, 1));
        let preloaded = (0..entry.preloaded.count()).map(|index| entry.preloaded.part(index, 1));
        let regs = inputs().map(|(_, reg)| reg).chain(entry.kernarg_ptr).chain(preloaded).chain(vgprs);
        let values_of = self.receive(regs.collect());
        self.frame.preloaded = values_of(entry.preloaded);
        let id = self.attached_number("llvm.amdgcn.lds.kernel.id").unwrap_or(0);
        self.inputs[Input::KernelId as usize] = smallvec![self.b.constant(id)];
        inputs().for_each(|(input, reg)| self.inputs[input as usize] = values_of(reg));
        // With one ID enabled, the fields of the others are zero.
        if is_packed && entry.item_ids > 1 {
            self.unpack_item_ids(values_of(Reg::vgpr(0, 1))[0], entry.item_ids);
        } else {
            self.set_item_ids(|_, axis| values_of(Reg::vgpr(axis as u16, 1))[0], entry.item_ids);
        }
        self.kernarg_ptr = entry.kernarg_ptr.map_or_else(|| self.b.constant64(0), &values_of);
        self.inputs[Input::ImplicitArgPtr as usize] = self.kernarg_address(kernel.layout.hidden_offset);
        for (argument, &param) in kernel.layout.arguments.iter().zip(self.body.params()) {
            let words = if argument.is_by_reference {
                let address = self.kernarg_address(argument.offset);
                Words::from_slice(&address[..self.shape(param)?.words().min(2)])
            } else {
                self.join_all(self.leaves(param)?, |this, leaf| Ok(this.kernarg(argument.offset, leaf)))?
            };
            self.args.push(words);
        }
        Ok(())
    }

    /// The one number in a metadata attachment of the function.
    fn attached_number(&self, name: &str) -> Option<u32> {
        let node = self.program.module.globals[self.routine.id]
            .attachment(self.ctx.find_md_kind(name.as_bytes())?)?;
        self.ctx.md_u64(*self.ctx.metadata.node(node).refs.first()?)?.try_into().ok()
    }

    fn kernarg_address(&mut self, offset: u32) -> Words {
        let offset = self.b.constant64(offset.into());
        self.b.add_pairs(&self.kernarg_ptr, &offset)
    }

    /// Loads part of an argument dword by dword. The loads that turn out to be needed are merged later.
    fn kernarg(&mut self, base: u32, Leaf { shape, offset }: Leaf) -> Words {
        let start = 8 * (base + offset as u32);
        let dwords = start / 32..(start + shape.bits()).div_ceil(32);

        let load = |dword: u32| {
            if let Some(&value) = self.frame.preloaded.get(dword as usize) {
                return value;
            }
            let address = self.kernarg_address(4 * dword);
            self.b.pure(Op::Load(Access::constant(4)), &address, &[false])[0]
        };
        let words: Words = dwords.map(load).collect();
        let packed = self.b.field(&words, start % 32, shape.bits());
        if shape.scalar.is_fat_pointer {
            super::call::join_fat_pointers(shape, &packed)
        } else {
            self.b.unpack(shape, &packed)
        }
    }

    fn enter_function(&mut self, convention: Convention) -> Result<()> {
        let mut locations = Locations::new(self.subtarget, convention);
        let hidden = self.returns_in_memory(self.routine.result, convention)?.then(|| locations.word(false));
        let params = self.body.params().iter().enumerate();
        let passings =
            params.map(|(index, &ty)| self.passing(&mut locations, ty, &[self.routine.attributes], index));
        let passings: Vec<Passing> = passings.collect::<Result<_>>()?;
        let signature = self.ctx.types.as_function(self.program.module.globals[self.routine.id].ty);
        let variable = signature
            .is_some_and(|signature| signature.variadic)
            .then(|| [(); 2].map(|()| locations.word(false)));
        self.stack.bytes = locations.stack_bytes;

        let wanted = if convention == Convention::C { self.routine.inputs } else { Default::default() };
        let inputs =
            || wanted.iter().filter_map(|input| Some((input, input.argument_sgprs(self.subtarget)?)));
        let has_ids = Input::ITEM_IDS.iter().any(|&id| wanted.has(id));
        let in_registers = passings
            .iter()
            .flat_map(Passing::locations)
            .chain(&hidden)
            .chain(variable.iter().flatten())
            .filter_map(|location| match *location {
                Location::Register(reg) => Some(reg),
                Location::Stack(_) => None,
            });
        let implicit = inputs()
            .map(|(_, reg)| reg)
            .chain([RETURN_ADDRESS])
            .chain(has_ids.then_some(Input::PACKED_ITEM_IDS));
        let values_of = self.receive(in_registers.chain(implicit).collect());
        inputs().for_each(|(input, reg)| self.inputs[input as usize] = values_of(reg));
        if has_ids {
            self.unpack_item_ids(values_of(Input::PACKED_ITEM_IDS)[0], 3);
        }
        self.frame.return_address = values_of(RETURN_ADDRESS);
        let fetch = |this: &mut Self, location: Location| match location {
            Location::Register(reg) => values_of(reg),
            Location::Stack(offset) => {
                let slot = this.frame_slot(offset);
                this.b.load_bytes(&slot, 4)
            }
        };
        self.frame.result_pointer = hidden.map(|location| {
            let address = fetch(self, location);
            self.pointer_to(Space::Private, address, 4)
        });
        self.frame.variable_arguments =
            variable.into_iter().flatten().flat_map(|location| fetch(self, location)).collect();
        for (passing, &ty) in passings.iter().zip(self.body.params()) {
            let words = match *passing {
                Passing::Copy { offset, .. } => self.frame_slot(offset).words,
                Passing::AddressOfCopy { location, .. } => fetch(self, location),
                Passing::Words { ref locations, extension } => {
                    let parts: Words = locations.iter().flat_map(|&location| fetch(self, location)).collect();
                    // Under `amdgpu_gfx`, llc's callers write only the low bytes of a narrow argument.
                    self.join_parts(ty, &parts, extension.filter(|_| convention == Convention::C))?
                }
            };
            self.args.push(words);
        }
        Ok(())
    }

    /// `ret` with its value if it has one, or `unreachable`.
    pub(super) fn ret(&mut self, value: Option<ir::Value>) -> Result<()> {
        let ty = self.routine.result;
        let words = match value {
            Some(value) => self.value(value)?,
            None => self.blank(ty, false)?,
        };
        let parts = match self.frame.result_pointer.clone() {
            Some(pointer) => self.store_value(&pointer, ty, &words).map(|()| Words::new())?,
            None => self.split_into_parts(
                ty,
                &words,
                super::call::extension(self.ctx.attributes.of_result(self.routine.attributes)),
            )?,
        };
        self.b.jump(self.exit, &parts);
        Ok(())
    }

    pub(super) fn leave(&mut self) -> Result<()> {
        let regs: Vec<Reg> = match self.routine.role {
            Role::Shader(_) => self.shader_results()?,
            _ if self.frame.result_pointer.is_some() => Vec::new(),
            _ => {
                (0..self.part_count(self.routine.result)? as u16).map(|number| Reg::vgpr(number, 1)).collect()
            }
        };
        let mut args = self.frame.return_address.clone();
        args.extend(regs.iter().map(|_| self.b.add_param(self.exit, false)));
        let regs = (!self.stack.is_entry).then_some(RETURN_ADDRESS).into_iter().chain(regs);
        self.b.switch_to(self.exit);
        self.b.machine(
            Template::of_kind(Kind::Return, &[], &regs.map(Slot::Pinned).collect::<Vec<_>>()),
            &args,
        );
        Ok(())
    }

    /// The place at `offset` in the frame.
    pub(super) fn frame_slot(&mut self, offset: u32) -> Pointer {
        let base = if self.stack.is_entry {
            self.b.constant(0)
        } else {
            self.b.pure(Op::FrameBase, &[], &[false])[0]
        };
        self.b.assume(base, FRAME_ADDRESS_BITS);
        self.b
            .advance_by(&self.pointer_to(Space::Private, smallvec![base], STACK_ALIGN.into()), offset.into())
    }

    /// Adds an object to the frame.
    pub(super) fn frame_object(&mut self, size: u64, align: u64) -> Result<Pointer> {
        // An entry point's frame starts at zero. Any other is only as aligned as the stack.
        let known = if self.stack.is_entry { align } else { align.min(STACK_ALIGN.into()) };
        let offset = u64::from(self.stack.bytes).next_multiple_of(known);
        let end = offset.saturating_add(size.max(1)).saturating_add(align - known);
        if end > MAX_FRAME_BYTES {
            return Err(Fault::limit(format!("the stack frame takes more than {MAX_FRAME_BYTES} bytes")));
        }
        self.stack.bytes = end as u32;
        let mut pointer = self.frame_slot(offset as u32);
        if align > known {
            pointer.words[0] = self.round_up(pointer.words[0], align as u32);
        }
        Ok(pointer)
    }

    fn round_up(&mut self, value: Value, align: u32) -> Value {
        let raised = self.b.int_const(IntOp::Add, value, align - 1);
        self.b.int_const(IntOp::And, raised, !(align - 1))
    }

    pub(super) fn alloca(
        &mut self,
        inst: InstId,
        block: ir::BlockId,
        element: TypeId,
        align: ir::Align,
    ) -> Result<Words> {
        if self.address_space(self.body[inst].ty) != crate::abi::space::PRIVATE
            || align.bytes() > MAX_FRAME_BYTES
        {
            return Err(Fault::unsupported(
                "an alloca outside address space 5, or aligned beyond the stack's size",
            ));
        }
        let size = self.program.layout.alloc_size(&self.ctx.types, element);
        let count = self.word(self.body.operands(inst)[0], false)?;
        if let Some(count) = self.b.as_const(count).filter(|_| block == self.body.layout[0]) {
            return Ok(self.frame_object(size.saturating_mul(count.into()), align.bytes())?.words);
        }
        // All lanes share the stack pointer, so it goes past the largest request.
        let bytes = self.b.int_const(IntOp::Mul, count, size as u32);
        let bytes = self.largest_of_lanes(bytes);
        let (bytes, top) = (self.round_up(bytes, STACK_ALIGN), self.stack_pointer());
        let start = self.round_up(top, (align.bytes() as u32).max(STACK_ALIGN));
        let end = self.b.add(start, bytes);
        self.set_stack_pointer(end);
        Ok(smallvec![start])
    }

    /// The private address of the top of the stack.
    pub(super) fn stack_pointer(&mut self) -> Value {
        self.stack.is_dynamic = true;
        let scaled = self.read_register(STACK_POINTER)[0];
        self.b.int_const(IntOp::LShr, scaled, self.subtarget.stack_pointer_shift())
    }

    pub(super) fn set_stack_pointer(&mut self, address: Value) {
        self.stack.is_dynamic = true;
        let scaled = self.b.int_const(IntOp::Shl, address, self.subtarget.stack_pointer_shift());
        self.b.machine(
            Template::new(op::S_MOV_B32, &[Slot::Reg(STACK_POINTER)], &[Slot::Scalar(1)]),
            &[scaled],
        );
    }
}
