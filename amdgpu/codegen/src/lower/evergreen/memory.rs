//! Evergreen's pointers, loads, stores and atomics.
//!
//! There is no cache to control. An access that is volatile or atomic only keeps its place.

use bcforge_ir::{self as ir, GlobalId, GlobalKind, InstId, Ordering, RmwOp, TypeId};
use bcforge_isa::evergreen::WriteOp;
use smallvec::smallvec;

use crate::abi::space;
use crate::error::Result;
use crate::lir::{Access, Space, Words};
use crate::lower::Lowerer;
use crate::lower::access::Pointer;
use crate::r600::{Op, Resource};

/// The address space of `llvm.r600.implicitarg.ptr`.
const PARAMETERS: u32 = 7;

fn write_op(op: RmwOp) -> Option<WriteOp> {
    Some(match op {
        RmwOp::Xchg => WriteOp::Store,
        RmwOp::Add => WriteOp::Add,
        RmwOp::Sub => WriteOp::Sub,
        RmwOp::And => WriteOp::And,
        RmwOp::Or => WriteOp::Or,
        RmwOp::Xor => WriteOp::Xor,
        RmwOp::Max => WriteOp::MaxInt,
        RmwOp::Min => WriteOp::MinInt,
        RmwOp::UMax => WriteOp::MaxUint,
        RmwOp::UMin => WriteOp::MinUint,
        RmwOp::UIncWrap => WriteOp::Increment,
        RmwOp::UDecWrap => WriteOp::Decrement,
        _ => return None,
    })
}

impl Lowerer<'_> {
    fn resource(&self, value: ir::Value) -> Option<Resource> {
        self.evergreen.origins.resource(self.program.module, value)
    }

    pub(in crate::lower) fn evergreen_pointer(&mut self, value: ir::Value, align: u64) -> Result<Pointer> {
        let (space, resource) = match self.address_space(self.type_of(value)) {
            space::GLOBAL | space::CONSTANT => {
                let unknown =
                    || self.refuse("a pointer that may lead to either a constant variable or a buffer");
                (Space::Global, self.resource(value).ok_or_else(unknown)?)
            }
            PARAMETERS => (Space::Global, Resource::Parameters),
            space::LOCAL => (Space::Local, Resource::default()),
            space::PRIVATE => (Space::Private, Resource::default()),
            other => return Err(self.refuse(&format!("an access to address space {other}"))),
        };
        let address = self.value(value)?[0];
        let (words, access) =
            (smallvec![self.b.defined(address)], Access { resource, ..Access::plain(space, 0) });
        let widest = if space == Space::Global { 16 } else { 4 };
        let widths = crate::lir::Widths { widest, strictest: 4, has_triples: false, has_pairs: false };
        Ok(Pointer { words, align, access, widths })
    }

    pub(in crate::lower) fn evergreen_address(&mut self, id: GlobalId) -> Result<Words> {
        let global = &self.program.module.globals[id];
        Ok(smallvec![match (&global.kind, global.address_space(self.ctx)) {
            (GlobalKind::Alias(aliasee), _) => return self.constant(*aliasee),
            (GlobalKind::Variable(_), space::LOCAL) =>
                self.b.constant(self.program.lds.address(self.routine.id, id)),
            (GlobalKind::Variable(_), space::CONSTANT) => self.b.evergreen_value(Op::Address(id), &[]),
            _ => return Err(self.refuse("the address of a global other than a constant or LDS variable")),
        }])
    }

    /// There are no flat addresses, so only the spaces that are offsets into resources convert.
    pub(in crate::lower) fn evergreen_cast(&mut self, value: ir::Value, ty: TypeId) -> Result<Words> {
        let spaces = [self.type_of(value), ty].map(|ty| self.address_space(ty));
        match spaces.iter().all(|number| [space::FLAT, space::GLOBAL, space::CONSTANT].contains(number)) {
            true => self.value(value),
            false => Err(self.refuse(&format!("a cast from address space {} to {}", spaces[0], spaces[1]))),
        }
    }

    /// The pointer of an access to a value of type `ty`.
    fn checked_pointer(&mut self, address: ir::Value, ty: TypeId, access: ir::Access) -> Result<Pointer> {
        let (mut pointer, is_atomic) =
            (self.evergreen_pointer(address, access.align.bytes())?, access.ordering != Ordering::NotAtomic);
        if is_atomic && self.check_atomic(ty, pointer.align)? > 4 && pointer.space() != Space::Private {
            return Err(self.refuse("an atomic access of more than 32 bits"));
        }
        pointer.access.is_volatile = access.volatile || is_atomic;
        Ok(pointer)
    }

    fn check_stored(&self, value: ir::Value) -> Result<()> {
        match self.resource(value) {
            Some(Resource::Global) => Ok(()),
            _ => Err(self.refuse("storing the address of a constant variable or an argument")),
        }
    }

    pub(super) fn evergreen_load(&mut self, inst: InstId, access: ir::Access) -> Result<Words> {
        let ty = self.body[inst].ty;
        let pointer = self.checked_pointer(self.body.operands(inst)[0], ty, access)?;
        self.load_value(&pointer, ty)
    }

    pub(super) fn evergreen_store(&mut self, inst: InstId, access: ir::Access) -> Result<()> {
        let operands = self.body.operands(inst);
        self.check_stored(operands[0])?;
        let (ty, words) = (self.type_of(operands[0]), self.value(operands[0])?);
        let pointer = self.checked_pointer(operands[1], ty, access)?;
        self.store_value(&pointer, ty, &words)
    }

    pub(super) fn evergreen_atomic(&mut self, inst: InstId, access: ir::Access) -> Result<Words> {
        let operands = self.body.operands(inst);
        self.check_stored(operands[operands.len() - 1])?;
        let pointer = self.checked_pointer(operands[0], self.type_of(operands[1]), access)?;
        let relaxed = ir::Access { ordering: Ordering::Monotonic, ..access };
        match self.body[inst].op {
            _ if pointer.space() == Space::Global => self.update_global(inst, &pointer),
            ir::Op::AtomicRmw(op, _) => self.read_modify_write(inst, op, relaxed),
            _ => self.compare_exchange(inst, relaxed, Ordering::Monotonic),
        }
    }

    /// The old value would come back through a buffer that LLVM's convention does not provide. Without
    /// it, no loop can stand in for an operation that the hardware lacks.
    fn update_global(&mut self, inst: InstId, pointer: &Pointer) -> Result<Words> {
        if self.is_used[inst] {
            return Err(self.refuse("using the result of an atomic operation on global memory"));
        }
        let operands = self.body.operands(inst);
        let (first, shape) = self.shaped(operands[1])?;
        let (op, data) = match self.body[inst].op {
            ir::Op::AtomicRmw(op, _) => (write_op(op), first),
            _ => {
                let zero = self.b.constant(0);
                (Some(WriteOp::CompareExchange), smallvec![self.value(operands[2])?[0], zero, zero, first[0]])
            }
        };
        let op = op
            .filter(|_| shape.scalar.bits == 32)
            .ok_or_else(|| self.refuse("this atomic operation on global memory"))?;
        let index = self.b.dword_index(pointer.words[0]);
        self.b.evergreen_access(Op::Write { op, is_volatile: true }, &[&[index], &data[..]].concat(), 0);
        self.blank(self.body[inst].ty, false)
    }
}
