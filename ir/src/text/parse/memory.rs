//! The instructions that allocate, read, write or order memory.

use super::Parser;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::{Access, Align, Op, Ordering, RmwOp, SyncScope, TypeId};

impl Parser<'_> {
    pub(super) fn memory_instruction(&mut self) -> Result<(Op, TypeId)> {
        let token = self.advance();
        match token.text {
            b"alloca" => self.alloca(),
            b"cmpxchg" => self.compare_exchange(token.start),
            b"atomicrmw" => self.read_modify_write(token.start),
            b"fence" => {
                let (scope, ordering) = self.scope_and_ordering()?;
                Ok((Op::Fence(ordering, scope), TypeId::VOID))
            }
            word => self.load_or_store(token.start, word == b"load"),
        }
    }

    /// The alignment of an access that gives none, which depends on the size of structures.
    fn default_alignment(&mut self, start: usize, ty: TypeId, preferred: bool) -> Result<Align> {
        if let Some(&known) = self.default_alignments.get(&(ty, preferred)) {
            return Ok(known);
        }
        self.check_structures_in(ty, start)?;
        let (layout, types) = (&self.module.data_layout, &self.module.ctx.types);
        require(types.is_sized(ty), start, "this type has no size, so the alignment must be given")?;
        let align = if preferred { layout.preferred_align(types, ty) } else { layout.abi_align(types, ty) };
        self.default_alignments.insert((ty, preferred), align);
        Ok(align)
    }

    #[inline]
    fn optional_alignment(&mut self) -> Result<Option<Align>> {
        if !self.more_operands() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }

    fn alloca(&mut self) -> Result<(Op, TypeId)> {
        let (in_alloca, swift_error) = (self.eat_word("inalloca"), self.eat_word("swifterror"));
        let (start, ty) = (self.here(), self.ty()?);
        let (mut count, mut align, mut space) = (None, None, None);
        while space.is_none() && self.more_operands() {
            if align.is_none() && self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if self.word() == b"addrspace" {
                space = self.address_space()?;
            } else if count.is_none() && align.is_none() {
                let (start, (ty, value)) = (self.here(), self.typed_value()?);
                require(
                    self.module.ctx.types.int_bits(ty).is_some(),
                    start,
                    "the number of elements is an integer",
                )?;
                count = Some(value);
            } else {
                return Err(self.expected("`align`, `addrspace` or an attachment"));
            }
        }
        let count = count.unwrap_or_else(|| self.module.ctx.int(TypeId::I32, 1).into());
        self.body.operands.push(count);
        let align = align.map_or_else(|| self.default_alignment(start, ty, true), Ok)?;
        Ok((Op::Alloca { ty, align, in_alloca, swift_error }, self.module.ctx.types.ptr(space.unwrap_or(0))))
    }

    #[inline]
    fn push_pointer(&mut self) -> Result<()> {
        let (start, ty) = (self.here(), self.push_typed()?);
        require(self.module.ctx.types.address_space(ty).is_some(), start, "the address must be a pointer")
    }

    fn load_or_store(&mut self, start: usize, is_load: bool) -> Result<(Op, TypeId)> {
        let (is_atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let ty = if is_load { self.ty()? } else { self.push_typed()? };
        require(
            self.module.ctx.types.is_first_class(ty),
            start,
            "no value has the type that is loaded or stored",
        )?;
        if !self.eat(b',') {
            return Err(self.expected("`,` and then the address"));
        }
        self.push_pointer()?;
        let (scope, ordering) =
            if is_atomic { self.scope_and_ordering()? } else { (SyncScope::SYSTEM, Ordering::NotAtomic) };
        let align = self.optional_alignment()?;
        require(align.is_some() || !is_atomic, start, "an atomic load or store must give its alignment")?;
        let align = align.map_or_else(|| self.default_alignment(start, ty, false), Ok)?;
        let access = Access { align, volatile, ordering, scope };
        Ok(if is_load { (Op::Load(access), ty) } else { (Op::Store(access), TypeId::VOID) })
    }

    fn scope_and_ordering(&mut self) -> Result<(SyncScope, Ordering)> {
        let start = self.here();
        let mut scope = SyncScope::SYSTEM;
        if self.eat_word("syncscope") {
            let name = self.parenthesised(Self::string)?;
            let found = self.module.ctx.sync_scope(&name);
            scope =
                found.ok_or_else(|| Error::at(start, "the module has too many synchronisation scopes"))?;
        }
        Ok((scope, self.ordering()?))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.expect_keyword("an ordering such as `seq_cst`", Ordering::from_keyword)
    }

    /// Without an alignment, these are aligned to their size.
    fn atomic_alignment(&mut self, start: usize, ty: TypeId) -> Result<Align> {
        self.optional_alignment()?.map(Ok).unwrap_or_else(|| {
            self.default_alignment(start, ty, false)?;
            Ok(Align::at_least(self.module.data_layout.store_size(&self.module.ctx.types, ty)))
        })
    }

    fn compare_exchange(&mut self, start: usize) -> Result<(Op, TypeId)> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        self.push_pointer()?;
        let ty = self.push_next()?;
        let (new_start, new) = (self.here(), self.push_next()?);
        self.check_type(new_start, new, ty)?;
        let ((scope, ordering), failure) = (self.scope_and_ordering()?, self.ordering()?);
        let access = Access { align: self.atomic_alignment(start, ty)?, volatile, ordering, scope };
        let result = self.checked_type(start, crate::Type::literal_struct(&[ty, TypeId::I1], false))?;
        Ok((Op::CmpXchg { access, failure, weak }, result))
    }

    fn read_modify_write(&mut self, start: usize) -> Result<(Op, TypeId)> {
        let volatile = self.eat_word("volatile");
        let operation = self.expect_keyword("an operation such as `add`", RmwOp::from_keyword)?;
        self.push_pointer()?;
        let ty = self.push_next()?;
        let (scope, ordering) = self.scope_and_ordering()?;
        let access = Access { align: self.atomic_alignment(start, ty)?, volatile, ordering, scope };
        Ok((Op::AtomicRmw(operation, access), ty))
    }
}
