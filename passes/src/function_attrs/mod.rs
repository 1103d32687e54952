//! Infers attributes from what a function does, callees first.
//!
//! Mutually recursive functions are judged together: a call within the group is taken to add nothing but
//! accesses through its arguments. Only a definition that the linker cannot replace is judged.

mod pointers;

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{
    AttrKind, AttrSetId, Attribute, Context, GlobalId, InstId, Linkage, MemoryEffects, MemoryLocation,
    ModRef, Module, Op, Ordering, SyncScope, Value,
};
use hashbrown::HashSet;

use self::pointers::{Parameter, Pointers};
use crate::analysis::loops::has_cycle;
use crate::edit::{Editor, Session};

/// The promises about a whole function that are inferred.
const PROMISES: [AttrKind; 5] =
    [AttrKind::NoUnwind, AttrKind::NoFree, AttrKind::NoSync, AttrKind::NoRecurse, AttrKind::WillReturn];
const ACCESS_KINDS: [AttrKind; 3] = [AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly];
/// The payload of `captures` that allows everything, and the part of it that is about the result.
const CAPTURES_ALL: u64 = 0xFF;
const CAPTURES_BY_RESULT: u64 = 0x0F;

/// What a group of functions does.
struct Behaviour {
    effects: MemoryEffects,
    /// Those of [`PROMISES`] that nothing has broken.
    promises: Vec<AttrKind>,
}

/// Infers the attributes of one group of the call graph.
pub(crate) fn run(module: &mut Module, session: &mut Session, group: &[GlobalId]) {
    let members: HashSet<GlobalId> = group.iter().copied().collect();
    let mut behaviour = Behaviour { effects: MemoryEffects::NONE, promises: PROMISES.to_vec() };
    let mut judged = Vec::new();
    for &id in group {
        let judge =
            |editor: &mut Editor<'_>| is_final(editor).then(|| behaviour.add_function(editor, &members));
        let Some(found) = Editor::with(module, session, id, judge).flatten() else { return };
        judged.push(found);
    }
    for (&id, (parameters, returned)) in group.iter().zip(judged) {
        let Some(function) = module.globals[id].as_function_mut() else { continue };
        let mut list = module.ctx.attributes[function.attributes].clone();
        let ctx = &mut module.ctx;
        let effects = behaviour.apply(ctx, &mut list.function);
        for (index, parameter) in parameters {
            apply_to_parameter(ctx, list.param_mut(index), parameter, effects);
        }
        let has_returned = list.params.iter().any(|&set| ctx.attributes[set].has(AttrKind::Returned));
        if let Some(set) = returned.filter(|_| !has_returned).map(|index| list.param_mut(index as usize)) {
            *set = ctx.attributes.with(&ctx.names, *set, &[Attribute::Flag(AttrKind::Returned)]);
        }
        function.attributes = ctx.attributes.list(list);
    }
}

fn is_final(editor: &Editor<'_>) -> bool {
    let linkage = editor.module.globals[editor.id].linkage;
    (linkage == Linkage::External || linkage.is_local()) && !editor.attributes().has(AttrKind::OptimizeNone)
}

/// The argument that every `ret` returns.
fn returned_argument(editor: &Editor<'_>) -> Option<u32> {
    let returns = editor.body.layout.iter().map(|&block| editor.terminator(block));
    let mut results =
        returns.filter(|&inst| editor.body[inst].op == Op::Ret).map(|inst| editor.body.operands(inst));
    let first = results.next().filter(|&first| results.all(|other| other == first))?;
    let number = first.first()?.as_arg()?;
    let attributes = editor.ctx().attributes.of_param(editor.attribute_list(), number as usize);
    let is_copy = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::StructRet];
    (!is_copy.iter().any(|&kind| attributes.has(kind))).then_some(number)
}

/// The ordering of an instruction as other threads see it, and whether it is volatile.
fn synchronisation(op: Op) -> (Ordering, bool) {
    match op {
        Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) => (access.ordering, access.volatile),
        Op::CmpXchg { access, failure, .. } => (access.ordering.max(failure), access.volatile),
        Op::Fence(ordering, _) => (ordering, false),
        _ => (Ordering::NotAtomic, false),
    }
}

impl Behaviour {
    fn add_function(
        &mut self,
        editor: &Editor<'_>,
        group: &HashSet<GlobalId>,
    ) -> (Vec<(usize, Parameter)>, Option<u32>) {
        let mut pointers = Pointers::new(editor);
        if has_cycle(&Cfg::new(&editor.body)) {
            self.break_promise(AttrKind::WillReturn);
        }
        for inst in editor.body.all_insts() {
            pointers.note_captures(editor, inst);
            match editor.body[inst].op {
                Op::Call(_) | Op::Invoke(_) => self.add_call(editor, inst, group, &mut pointers),
                Op::Resume => self.break_promise(AttrKind::NoUnwind),
                op => self.add_access(op, editor.body.operands(inst), editor, &mut pointers),
            }
        }
        (pointers.parameters(), returned_argument(editor))
    }

    fn break_promise(&mut self, kind: AttrKind) {
        self.promises.retain(|&promise| promise != kind);
    }

    fn allow(&mut self, effects: MemoryEffects) {
        self.effects.0 |= effects.0;
    }

    fn add_access(&mut self, op: Op, operands: &[Value], editor: &Editor<'_>, pointers: &mut Pointers) {
        let (ordering, is_volatile) = synchronisation(op);
        let touched = match op {
            Op::Load(_) => Some((operands[0], ModRef::Read)),
            Op::Store(_) => Some((operands[1], ModRef::Write)),
            Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::VaArg => Some((operands[0], ModRef::ReadWrite)),
            _ => None,
        };
        if let Some((pointer, access)) = touched {
            let is_ordered = is_volatile || ordering > Ordering::Unordered;
            self.allow(pointers.access(editor, pointer, if is_ordered { ModRef::ReadWrite } else { access }));
        }
        if ordering > Ordering::Monotonic || op == Op::VaArg {
            self.allow(MemoryEffects::ANY);
        }
        if is_volatile {
            self.allow(MemoryEffects::NONE.with(MemoryLocation::Inaccessible, ModRef::ReadWrite));
            self.break_promise(AttrKind::WillReturn);
        }
        if is_volatile
            || (ordering > Ordering::Unordered && !matches!(op, Op::Fence(_, SyncScope::SINGLE_THREAD)))
        {
            self.break_promise(AttrKind::NoSync);
        }
    }

    fn add_call(
        &mut self,
        editor: &Editor<'_>,
        inst: InstId,
        group: &HashSet<GlobalId>,
        pointers: &mut Pointers,
    ) {
        let is_recursive =
            editor.callee(inst).is_some_and(|id| group.contains(&id)) && !editor.has_bundles(inst);
        let effects = editor.call_effects(inst);
        let arguments = editor.body.call_operands(inst).args;
        let is_copy = matches!(editor.intrinsic(inst), "llvm.memcpy" | "llvm.memmove" | "llvm.memset");
        let is_volatile = editor.intrinsic(inst).starts_with("llvm.mem")
            && arguments.last().is_some_and(|&flag| editor.as_u64(flag) != Some(0));
        // A function that should have been marked `convergent` must not come to look pure.
        let hides_convergence =
            editor.call_has(inst, AttrKind::Convergent) && !editor.attributes().has(AttrKind::Convergent);
        if is_volatile || hides_convergence {
            self.allow(MemoryEffects::NONE.with(MemoryLocation::Inaccessible, ModRef::ReadWrite));
        }
        if !is_recursive {
            self.allow(effects.with(MemoryLocation::Argument, ModRef::None));
        }
        // What the callee reaches through a captured pointer may be this function's argument.
        if !is_recursive && effects.at(MemoryLocation::Other) != ModRef::None {
            self.allow(MemoryEffects::NONE.with(MemoryLocation::Argument, effects.at(MemoryLocation::Other)));
        }
        for (index, &argument) in arguments.iter().enumerate() {
            if editor.types().is_ptr_like(editor.type_of(argument)) {
                let access = argument_access(editor, inst, index, effects.at(MemoryLocation::Argument));
                self.allow(pointers.access(
                    editor,
                    argument,
                    if is_volatile { ModRef::ReadWrite } else { access },
                ));
            }
        }
        self.promises.retain(|&promise| match promise {
            AttrKind::NoRecurse | AttrKind::WillReturn if is_recursive => false,
            AttrKind::NoRecurse => {
                editor.call_has(inst, promise) || editor.call_has(inst, AttrKind::NoCallback)
            }
            AttrKind::NoSync | AttrKind::WillReturn if is_volatile => false,
            AttrKind::NoSync if is_copy => true,
            _ => is_recursive || editor.call_has(inst, promise),
        });
    }

    /// Adds what was found to a function's attributes, and gives its effects.
    fn apply(&self, ctx: &mut Context, set: &mut AttrSetId) -> MemoryEffects {
        let stated = ctx.attributes[*set].int(AttrKind::Memory).map_or(MemoryEffects::ANY, MemoryEffects);
        let effects = stated.intersect(self.effects);
        let mut added: Vec<Attribute> = self.promises.iter().map(|&kind| Attribute::Flag(kind)).collect();
        if self.promises.contains(&AttrKind::WillReturn) {
            added.push(Attribute::Flag(AttrKind::MustProgress));
        }
        if effects != stated {
            added.push(Attribute::Int(AttrKind::Memory, effects.0));
        }
        *set = ctx.attributes.with(&ctx.names, *set, &added);
        effects
    }
}

fn both(one: ModRef, other: ModRef) -> ModRef {
    ModRef::ALL[(one.code() & other.code()) as usize]
}

/// What the attributes of a parameter allow.
fn stated_access(ctx: &Context, set: AttrSetId) -> ModRef {
    let found = ACCESS_KINDS.iter().position(|&kind| ctx.attributes[set].has(kind));
    found.map_or(ModRef::ReadWrite, |index| ModRef::ALL[index])
}

/// What a call does through one of its arguments.
fn argument_access(editor: &Editor<'_>, call: InstId, index: usize, most: ModRef) -> ModRef {
    let ctx = editor.ctx();
    let sets = editor.call_attributes(call).map(|list| ctx.attributes[list].param(index));
    match sets.iter().any(|&set| ctx.attributes[set].has(AttrKind::ByVal)) {
        true => ModRef::Read,
        false => sets.iter().fold(most, |most, &set| both(most, stated_access(ctx, set))),
    }
}

fn apply_to_parameter(ctx: &mut Context, set: &mut AttrSetId, parameter: Parameter, effects: MemoryEffects) {
    let stated = &ctx.attributes[*set];
    let is_special = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]
        .iter()
        .any(|&kind| stated.has(kind));
    let mut added = Vec::new();
    let mut access = stated_access(ctx, *set);
    if !parameter.is_captured && !is_special {
        let captures = if parameter.is_returned { CAPTURES_BY_RESULT } else { 0 };
        added.push(Attribute::Int(
            AttrKind::Captures,
            captures & stated.int(AttrKind::Captures).unwrap_or(CAPTURES_ALL),
        ));
        access = both(access, parameter.access);
    }
    added.extend(ACCESS_KINDS.get(access.code() as usize).map(|&kind| Attribute::Flag(kind)));
    // `writable` contradicts a promise not to write.
    let is_written = both(both(access, effects.at(MemoryLocation::Argument)), ModRef::Write) == ModRef::Write;
    let is_outdated = |attribute: &Attribute| {
        attribute
            .kind()
            .is_some_and(|kind| ACCESS_KINDS.contains(&kind) || (kind == AttrKind::Writable && !is_written))
    };
    let kept = ctx.attributes.without(&ctx.names, *set, is_outdated);
    *set = ctx.attributes.with(&ctx.names, kept, &added);
}
