//! Finds the allocas whose address goes nowhere but to plain accesses, and those accesses.

use bcforge_ir::{BlockId, CastOp, InstId, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;

use crate::edit::Editor;

/// An address inside an alloca.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// The index among [`Accesses::allocas`].
    pub alloca: usize,
    /// The constant part of the offset.
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A load or store of this type.
    Typed(TypeId),
    /// One side of a `memcpy`, `memmove` or `memset` of so many bytes.
    Bytes(u64),
}

pub(super) struct Alloca {
    pub inst: InstId,
    pub ty: TypeId,
    pub size: u64,
    pub escapes: bool,
    /// The steps of variable indices and the constant offsets, or-ed together: its lowest bit divides all.
    pub steps: u64,
    pub has_variable_index: bool,
    pub accesses: Vec<(i64, Kind)>,
}

pub(super) struct Accesses {
    pub allocas: Vec<Alloca>,
    /// The blocks, each after those that dominate it.
    pub order: Vec<BlockId>,
    addresses: SecondaryMap<InstId, Option<Address>>,
}

/// The type and the size of an alloca whose size is fixed.
pub(crate) fn fixed_size(editor: &Editor<'_>, inst: InstId) -> Option<(TypeId, u64)> {
    let Op::Alloca { ty, in_alloca: false, swift_error: false, .. } = editor.body[inst].op else {
        return None;
    };
    let size = editor.alloc_size(ty).checked_mul(editor.as_u64(editor.body.operands(inst)[0])?)?;
    (!editor.types().is_scalable(ty) && i32::try_from(size).is_ok()).then_some((ty, size))
}

pub(super) fn is_lifetime_marker(editor: &Editor<'_>, inst: InstId) -> bool {
    matches!(editor.intrinsic(inst), "llvm.lifetime.start" | "llvm.lifetime.end")
}

impl Accesses {
    /// This removes unreachable blocks.
    pub fn new(editor: &mut Editor<'_>) -> Accesses {
        let order = editor.prune().reverse_postorder();
        let mut found = Accesses { allocas: Vec::new(), order, addresses: SecondaryMap::new() };
        for &inst in editor.body.insts(editor.body.layout[0]) {
            let Some((ty, size)) = fixed_size(editor, inst) else { continue };
            found.addresses[inst] = Some(Address { alloca: found.allocas.len(), offset: 0 });
            let (escapes, has_variable_index, accesses) = (false, false, Vec::new());
            found.allocas.push(Alloca { inst, ty, size, escapes, steps: 0, has_variable_index, accesses });
        }
        let insts = found.order.iter().flat_map(|&block| editor.body.insts(block)).copied();
        let (phis, others): (Vec<InstId>, Vec<InstId>) =
            insts.partition(|&inst| editor.body[inst].op == Op::Phi);
        for inst in others.into_iter().chain(phis) {
            for (position, &operand) in editor.body.operands(inst).iter().enumerate() {
                if let Some(address) = found.address(operand) {
                    found.allocas[address.alloca].escapes |=
                        found.note_use(editor, inst, position, address).is_none();
                }
            }
        }
        found
    }

    pub fn address(&self, value: Value) -> Option<Address> {
        self.addresses[value.as_inst()?]
    }

    /// `None` if the address escapes.
    fn note_use(
        &mut self,
        editor: &Editor<'_>,
        inst: InstId,
        position: usize,
        address: Address,
    ) -> Option<()> {
        let (alloca, operands) = (&mut self.allocas[address.alloca], editor.body.operands(inst));
        let kind = match (editor.body[inst].op, position) {
            (Op::Load(_), 0) | (Op::Store(_), 1) => Kind::Typed(editor.simple_access(inst)?.1),
            (Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast), 0) => {
                editor.space_of(inst.into())?;
                self.addresses[inst] = Some(address);
                return Some(());
            }
            (Op::Gep(source), 0) => {
                let step = editor.gep_offset(source, operands[1..].iter().copied())?;
                alloca.has_variable_index |= !step.terms.is_empty();
                alloca.steps |= step.terms.iter().fold(step.constant as u64, |all, term| all | term.1);
                self.addresses[inst] =
                    Some(Address { offset: address.offset.checked_add(step.constant)?, ..address });
                return Some(());
            }
            (Op::Call(_), _) if editor.has_bundles(inst) => return None,
            (Op::Call(_), 1) if is_lifetime_marker(editor, inst) => return Some(()),
            (Op::Call(_), 1 | 2)
                if matches!(editor.intrinsic(inst), "llvm.memcpy" | "llvm.memmove" | "llvm.memset") =>
            {
                editor.as_u64(operands[4]).filter(|&is_volatile| is_volatile == 0)?;
                Kind::Bytes(editor.as_u64(operands[3])?)
            }
            _ => return None,
        };
        alloca.accesses.push((address.offset, kind));
        Some(())
    }
}
