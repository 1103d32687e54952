//! Makes accesses through flat pointers use the address space that the pointer is known to be in.
//!
//! What is known flows from casts through `getelementptr`, `phi` and `select`, starting from the hope that
//! a cycle adds nothing. Each pointer found to be in one space gets a twin there, which the accesses then
//! use. The flat original stays for any other users.

use bcforge_ir::{
    AttrKind, AttrListId, Call, CallingConv, CastOp, ConstId, Constant, Flags, InstId, Op, Value, ValueKind,
};
use cranelift_entity::SecondaryMap;

use crate::amdgpu::{has_flat_addresses, space};
use crate::analysis::users::Users;
use crate::edit::{Editor, Operands};

#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    /// Nothing has flowed here yet, or only `poison`.
    #[default]
    Open,
    In(u32),
    Flat,
}

impl Known {
    fn of_space(number: Option<u32>) -> Known {
        match number {
            Some(number @ (space::GLOBAL | space::LOCAL | space::CONSTANT | space::PRIVATE)) => {
                Known::In(number)
            }
            _ => Known::Flat,
        }
    }

    fn join(self, other: Known) -> Known {
        match (self, other) {
            (Known::Open, known) | (known, Known::Open) => known,
            _ if self == other => self,
            _ => Known::Flat,
        }
    }
}

#[derive(Default)]
struct Inference {
    known: SecondaryMap<InstId, Known>,
    twins: SecondaryMap<InstId, Option<Value>>,
    /// For a kernel, the twin of each flat argument. The host can only pass addresses of global memory.
    arguments: Vec<Option<InstId>>,
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let is_flat_access = |inst: InstId| {
        addresses(editor, inst).iter().any(|&index| is_flat(editor, editor.body.operands(inst)[index]))
    };
    if !has_flat_addresses(editor.module) || !editor.body.all_insts().any(is_flat_access) {
        return false;
    }
    editor.prune();
    let mut inference = Inference { arguments: global_arguments(editor), ..Inference::default() };
    let pointers: Vec<InstId> =
        editor.body.all_insts().filter(|&inst| is_flat(editor, inst.into())).collect();
    inference.solve(editor, &pointers);
    inference.make_twins(editor, &pointers);
    let mut changed = false;
    editor.rewrite(|editor, inst| {
        let is_cast = matches!(editor.body[inst].op, Op::Cast(_));
        if let Some(twin) = inference.twins[inst].and_then(Value::as_inst).filter(|_| !is_cast) {
            editor.keep(twin);
        }
        changed |= inference.retarget(editor, inst);
        true
    });
    editor.prepend_to_entry(inference.arguments.into_iter().flatten().collect());
    crate::dce::run(editor);
    changed
}

fn is_flat(editor: &Editor<'_>, value: Value) -> bool {
    editor.space_of(value) == Some(space::FLAT)
}

/// The positions of the operands through which an instruction touches memory, unless it is volatile.
fn addresses(editor: &Editor<'_>, inst: InstId) -> &'static [usize] {
    match editor.body[inst].op {
        Op::Load(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } if !access.volatile => &[0],
        Op::Store(access) if !access.volatile => &[1],
        Op::Call(_) => match editor.intrinsic(inst) {
            "llvm.memcpy" | "llvm.memmove" if editor.as_u64(editor.body.operands(inst)[4]) == Some(0) => {
                &[1, 2]
            }
            "llvm.memset" if editor.as_u64(editor.body.operands(inst)[4]) == Some(0) => &[1],
            _ => &[],
        },
        _ => &[],
    }
}

fn global_arguments(editor: &mut Editor<'_>) -> Vec<Option<InstId>> {
    let function = editor.module.globals[editor.id].as_function();
    if function.is_none_or(|function| function.convention != CallingConv::AMDGPU_KERNEL) {
        return Vec::new();
    }
    let global = editor.module.ctx.types.ptr(space::GLOBAL);
    editor.location = None;
    let arguments = (0..editor.body.params().len() as u32).map(Value::arg);
    let twin = |argument: Value| {
        is_flat(editor, argument)
            .then(|| editor.create(Op::Cast(CastOp::AddrSpaceCast), global, Flags::NONE, &[argument]))
    };
    arguments.map(twin).collect()
}

/// The positions of the operands that a pointer is one of, or is at an offset from.
fn sources(editor: &Editor<'_>, inst: InstId) -> Option<std::iter::StepBy<std::ops::Range<usize>>> {
    match editor.body[inst].op {
        Op::Gep(_) => Some((0..1).step_by(1)),
        Op::Select => Some((1..3).step_by(1)),
        Op::Phi => Some((0..editor.body.operands(inst).len()).step_by(2)),
        _ => None,
    }
}

fn known_of_constant(editor: &Editor<'_>, id: ConstId) -> Known {
    match &editor.ctx().constants[id] {
        Constant::Poison | Constant::Undef => Known::Open,
        Constant::Cast(CastOp::AddrSpaceCast, inner) => Known::of_space(editor.space_of((*inner).into())),
        Constant::Gep(gep) => known_of_constant(editor, gep.operands[0]),
        _ => Known::Flat,
    }
}

fn constant_twin(editor: &mut Editor<'_>, id: ConstId, number: u32) -> ConstId {
    let ty = editor.module.ctx.types.ptr(number);
    match editor.ctx().constants[id].clone() {
        Constant::Cast(_, inner) => inner,
        Constant::Gep(mut gep) => {
            (gep.operands[0], gep.in_range) = (constant_twin(editor, gep.operands[0], number), None);
            editor.module.ctx.gep(*gep)
        }
        undefined => editor.module.ctx.constants.intern(ty, undefined),
    }
}

impl Inference {
    fn of(&self, editor: &Editor<'_>, pointer: Value) -> Known {
        match pointer.kind() {
            ValueKind::Inst(inst) => self.known[inst],
            ValueKind::Const(id) => known_of_constant(editor, id),
            _ if self.arguments.is_empty() => Known::Flat,
            _ => Known::In(space::GLOBAL),
        }
    }

    fn solve(&mut self, editor: &Editor<'_>, pointers: &[InstId]) {
        let users = Users::new(&editor.body);
        let mut work: Vec<(InstId, Known)> = Vec::new();
        for &inst in pointers {
            let operands = editor.body.operands(inst);
            let first = match (editor.body[inst].op, sources(editor, inst)) {
                (Op::Cast(CastOp::AddrSpaceCast), _) => Known::of_space(editor.space_of(operands[0])),
                (_, Some(sources)) => {
                    sources.map(|at| self.of(editor, operands[at])).fold(Known::Open, Known::join)
                }
                _ => Known::Flat,
            };
            work.push((inst, first));
        }
        self.spread(editor, &users, work);
        // What only undefined values flow into has no space, and then neither has what it flows into.
        let open = pointers.iter().filter(|&&inst| self.known[inst] == Known::Open);
        self.spread(editor, &users, open.map(|&inst| (inst, Known::Flat)).collect());
    }

    fn spread(&mut self, editor: &Editor<'_>, users: &Users, mut work: Vec<(InstId, Known)>) {
        while let Some((inst, arriving)) = work.pop() {
            let known = self.known[inst].join(arriving);
            if std::mem::replace(&mut self.known[inst], known) != known {
                let follows =
                    |&&user: &&InstId| sources(editor, user).is_some() && is_flat(editor, user.into());
                work.extend(users.of(inst.into()).iter().filter(follows).map(|&user| (user, known)));
            }
        }
    }

    fn make_twins(&mut self, editor: &mut Editor<'_>, pointers: &[InstId]) {
        let mut unfinished = Vec::new();
        for &inst in pointers {
            let Known::In(number) = self.known[inst] else { continue };
            let (old, operands) = (editor.body[inst], editor.operands(inst));
            if sources(editor, inst).is_none() {
                self.twins[inst] = Some(operands[0]);
                continue;
            }
            editor.location = editor.body.location(inst);
            let ty = editor.module.ctx.types.ptr(number);
            // `nuw` speaks of 64-bit offsets, and says less of narrower ones.
            let twin = editor.create(old.op, ty, old.flags.without(Flags::NUW), &operands);
            self.twins[inst] = Some(twin.into());
            unfinished.push((twin, number));
        }
        for (twin, number) in unfinished {
            for index in sources(editor, twin).into_iter().flatten() {
                let source = self.twin(editor, editor.body.operands(twin)[index], number);
                editor.body.operands_mut(twin)[index] = source;
            }
        }
    }

    /// The twin of a pointer that is known to be in this space, or is undefined.
    fn twin(&self, editor: &mut Editor<'_>, pointer: Value, number: u32) -> Value {
        let twin = match pointer.kind() {
            ValueKind::Inst(inst) => self.twins[inst],
            ValueKind::Const(id) => Some(constant_twin(editor, id, number).into()),
            _ => pointer.as_arg().and_then(|index| self.arguments[index as usize]).map(Value::from),
        };
        twin.expect("a pointer in a known space has a twin")
    }

    /// Makes an access use the twins of its addresses, and says whether it has any.
    fn retarget(&self, editor: &mut Editor<'_>, inst: InstId) -> bool {
        let positions = addresses(editor, inst);
        if positions.is_empty() {
            return false;
        }
        let mut operands: Operands = editor.operands(inst);
        for &index in positions {
            let pointer = operands[index];
            let only_reads = index == 2 || matches!(editor.body[inst].op, Op::Load(_));
            if is_flat(editor, pointer)
                && let Known::In(number) = self.of(editor, pointer)
                && (number != space::CONSTANT || only_reads)
            {
                operands[index] = self.twin(editor, pointer, number);
            }
        }
        if operands[..] == *editor.body.operands(inst) {
            return false;
        }
        if let Op::Call(old) = editor.body[inst].op {
            let overloads: Vec<_> =
                positions.iter().chain(&[3]).map(|&at| editor.type_of(operands[at])).collect();
            let Some((Op::Call(new), callee)) = editor.declare(editor.intrinsic(inst), &overloads) else {
                return false;
            };
            operands[0] = callee;
            editor.body[inst].op = Op::Call(Call { attributes: alignments(editor, old.attributes), ..new });
        }
        editor.body.set_operands(inst, &operands);
        true
    }
}

/// A call's attributes less all but alignments. Others, such as `nonnull`, depend on the address space.
fn alignments(editor: &mut Editor<'_>, list: AttrListId) -> AttrListId {
    let ctx = &mut editor.module.ctx;
    let mut list = ctx.attributes[list].clone();
    for set in &mut list.params {
        *set = ctx.attributes.without(&ctx.names, *set, |it| it.kind() != Some(AttrKind::Alignment));
    }
    ctx.attributes.list(list)
}
