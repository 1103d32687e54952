//! Which parameters each pointer in a function may be based on, and what is done through them.
//!
//! A set of origins is one word, so an instruction's set grows a bounded number of times.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{AttrKind, CastOp, InstId, MemoryEffects, MemoryLocation, ModRef, Op, Value, ValueKind};
use cranelift_entity::SecondaryMap;

use crate::analysis::users::Users;
use crate::edit::Editor;

/// One bit for each parameter that is followed, and [`ELSEWHERE`]. An alloca has no bit.
type Origins = u64;
/// Anything but an alloca or a parameter that is followed.
const ELSEWHERE: Origins = 1 << 63;

/// What happens to a pointer parameter.
#[derive(Clone, Copy)]
pub(super) struct Parameter {
    /// Complete only if the pointer is not captured.
    pub access: ModRef,
    /// By any other way than the result.
    pub is_captured: bool,
    pub is_returned: bool,
}

pub(super) struct Pointers {
    insts: SecondaryMap<InstId, Origins>,
    arguments: Vec<Origins>,
    /// The parameters that are pointers.
    pointers: Vec<usize>,
    read: Origins,
    written: Origins,
    captured: Origins,
    returned: Origins,
}

/// Whether an instruction's result is based on its pointer operands and nothing else.
fn derives(op: Op) -> bool {
    matches!(op, Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast))
}

impl Pointers {
    pub fn new(editor: &Editor<'_>) -> Pointers {
        let (body, types) = (&editor.body, editor.types());
        let is_pointer = |index: &usize| types.address_space(body.params()[*index]).is_some();
        let pointers: Vec<usize> = (0..body.params().len()).filter(is_pointer).collect();
        let mut arguments = vec![ELSEWHERE; body.params().len()];
        (0..ELSEWHERE.ilog2()).zip(&pointers).for_each(|(bit, &index)| arguments[index] = 1 << bit);
        let insts = SecondaryMap::new();
        let mut found =
            Pointers { insts, arguments, pointers, read: 0, written: 0, captured: 0, returned: 0 };
        let mut phis = Vec::new();
        for block in Cfg::new(body).reverse_postorder() {
            for &inst in body.insts(block).iter().filter(|&&inst| types.is_ptr_like(body[inst].ty)) {
                phis.extend((body[inst].op == Op::Phi).then_some(inst));
                found.insts[inst] = found.gather(editor, inst);
            }
        }
        if !phis.is_empty() {
            found.spread(editor, phis.into_iter().map(|phi| (phi, found.gather(editor, phi))).collect());
        }
        found
    }

    fn gather(&self, editor: &Editor<'_>, inst: InstId) -> Origins {
        let operands =
            editor.body.operands(inst).iter().filter(|&&it| editor.types().is_ptr_like(editor.type_of(it)));
        match editor.body[inst].op {
            Op::Alloca { .. } => 0,
            op if derives(op) => operands.fold(0, |all, &operand| all | self.origins(operand)),
            _ => ELSEWHERE,
        }
    }

    /// Carries what reaches phis along back edges on to their users.
    fn spread(&mut self, editor: &Editor<'_>, mut work: Vec<(InstId, Origins)>) {
        let users = Users::new(&editor.body);
        while let Some((inst, arriving)) = work.pop() {
            if arriving & !self.insts[inst] != 0 {
                self.insts[inst] |= arriving;
                let derived = users.of(inst.into()).iter().filter(|&&user| derives(editor.body[user].op));
                work.extend(derived.map(|&user| (user, arriving)));
            }
        }
    }

    fn origins(&self, pointer: Value) -> Origins {
        match pointer.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Arg(number) => self.arguments[number as usize],
            _ => ELSEWHERE,
        }
    }

    /// Notes an access, and gives it as the function's callers see it.
    pub fn access(&mut self, editor: &Editor<'_>, pointer: Value, access: ModRef) -> MemoryEffects {
        let origins = self.origins(pointer);
        self.read |= if matches!(access, ModRef::Read | ModRef::ReadWrite) { origins } else { 0 };
        self.written |= if matches!(access, ModRef::Write | ModRef::ReadWrite) { origins } else { 0 };
        let to_arguments = MemoryEffects::NONE.with(MemoryLocation::Argument, access);
        if origins & ELSEWHERE == 0 {
            return if origins == 0 { MemoryEffects::NONE } else { to_arguments };
        }
        let object = editor.module.as_global(editor.object_of(pointer));
        match object.and_then(|id| editor.module.globals[id].as_variable()) {
            Some(variable) if variable.is_constant && access == ModRef::Read => MemoryEffects::NONE,
            Some(_) => {
                MemoryEffects::NONE.with(MemoryLocation::Other, access).with(MemoryLocation::Errno, access)
            }
            None => to_arguments.with(MemoryLocation::Other, access).with(MemoryLocation::Errno, access),
        }
    }

    /// Notes the pointers that an instruction may let out of sight.
    pub fn note_captures(&mut self, editor: &Editor<'_>, inst: InstId) {
        let op = editor.body[inst].op;
        for (position, &operand) in editor.body.operands(inst).iter().enumerate() {
            let origins = self.origins(operand) & !ELSEWHERE;
            match (op, position) {
                _ if origins == 0 || derives(op) => {}
                (Op::Ret, _) => self.returned |= origins,
                (Op::Load(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. }, 0)
                | (Op::Store(access), 1)
                    if !access.volatile => {}
                (Op::Call(_) | Op::Invoke(_), 1..) if is_not_captured(editor, inst, position - 1) => {}
                _ => self.captured |= origins,
            }
        }
    }

    /// Each pointer parameter with its number. One that was not followed counts as captured.
    pub fn parameters(&self) -> Vec<(usize, Parameter)> {
        let parameter = |&index: &usize| {
            let is_in = |set: Origins| set & self.arguments[index] != 0;
            let access = ModRef::ALL[usize::from(is_in(self.read)) + 2 * usize::from(is_in(self.written))];
            (
                index,
                Parameter {
                    access,
                    is_captured: is_in(self.captured | ELSEWHERE),
                    is_returned: is_in(self.returned),
                },
            )
        };
        self.pointers.iter().map(parameter).collect()
    }
}

fn is_not_captured(editor: &Editor<'_>, call: InstId, index: usize) -> bool {
    let sets = editor.call_attributes(call).map(|list| editor.ctx().attributes.of_param(list, index));
    !editor.has_bundles(call)
        && sets.iter().any(|set| set.int(AttrKind::Captures) == Some(0) || set.has(AttrKind::ByVal))
}
