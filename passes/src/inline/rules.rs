//! When inlining keeps the meaning of a call.

use bcforge_ir::{AttrKind, AttrSet, Attribute, CallingConv, GlobalId, InstId, Op, TailKind, TypeId};

use crate::edit::Editor;
use crate::sroa::fixed_size;

/// Intrinsics that speak of the function that they stand in.
const FRAME_INTRINSICS: [&str; 9] = [
    "llvm.va_start",
    "llvm.localescape",
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.frameaddress",
    "llvm.experimental.deoptimize",
    "llvm.icall.branch.funnel",
    "llvm.amdgcn.init.exec",
    "llvm.amdgcn.init.exec.from.input",
];
/// String attributes that set the mode of the floating-point unit, with their defaults.
const MODES: [(&str, &str); 2] = [("amdgpu-ieee", "true"), ("amdgpu-dx10-clamp", "true")];
/// String attributes that allow faster and less exact code throughout a function.
const LIBERTIES: [&str; 7] = [
    "unsafe-fp-math",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "less-precise-fpmad",
    "amdgpu-unsafe-fp-atomics",
];
/// Flags that a callee must share with its caller.
const SHARED_FLAGS: [AttrKind; 7] = {
    use AttrKind::*;
    [
        StrictFP,
        NullPointerIsValid,
        SanitizeAddress,
        SanitizeHWAddress,
        SanitizeMemory,
        SanitizeThread,
        SanitizeMemTag,
    ]
};

#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub size: usize,
    pub stack_bytes: u64,
}

/// `None` if the function can be inlined nowhere.
pub(super) fn summarise(editor: &Editor<'_>) -> Option<Summary> {
    let (global, body) = (&editor.module.globals[editor.id], &editor.body);
    let function = global.as_function()?;
    let is_special = global.linkage.is_interposable()
        || editor.types().as_function(global.ty)?.variadic
        || function.convention == CallingConv::AMDGPU_GFX_WHOLE_WAVE
        || !function.gc.is_empty()
        || function.prologue.is_some();
    if is_special {
        return None;
    }
    let mut stack_bytes = 0u64;
    for &block in &body.layout {
        for &inst in body.insts(block) {
            match body[inst].op {
                Op::Alloca { .. } => {
                    stack_bytes += fixed_size(editor, inst).filter(|_| block == body.layout[0])?.1
                }
                Op::Call(call) if call.tail != TailKind::MustTail && can_move_call(editor, inst) => {}
                Op::Call(_) | Op::Invoke(_) | Op::LandingPad { .. } | Op::Resume => return None,
                _ => {}
            }
        }
    }
    Some(Summary { size: editor.size(), stack_bytes })
}

fn can_move_call(editor: &Editor<'_>, call: InstId) -> bool {
    editor.callee(call) != Some(editor.id)
        && editor.body[call].ty != TypeId::TOKEN
        && !FRAME_INTRINSICS.contains(&editor.intrinsic(call))
        && !editor.call_has(call, AttrKind::ReturnsTwice)
        && !editor.call_has(call, AttrKind::NoDuplicate)
}

pub(super) fn can_inline(editor: &Editor<'_>, inst: InstId, callee: GlobalId) -> bool {
    let (Op::Call(call), Some(function)) =
        (editor.body[inst].op, editor.module.globals[callee].as_function())
    else {
        return false;
    };
    let attributes = &editor.ctx().attributes;
    let mut sets = editor.call_attributes(inst).into_iter().flat_map(|list| attributes[list].sets());
    let is_exotic = |set: &AttrSet| {
        [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError].iter().any(|&kind| set.has(kind))
    };
    call.convention == function.convention
        && call.tail != TailKind::MustTail
        && !editor.has_bundles(inst)
        && !sets.any(|set| is_exotic(&attributes[set]))
        && are_compatible(editor, editor.attributes(), attributes.of_function(function.attributes))
}

fn are_compatible(editor: &Editor<'_>, caller: &AttrSet, callee: &AttrSet) -> bool {
    let names = &editor.ctx().names;
    let has_same_mode = |(key, default): (&str, &str)| {
        let [one, other] = [caller, callee].map(|set| set.string(names, key).unwrap_or(default.as_bytes()));
        one == other
    };
    let [outer, inner] = [caller, callee].map(|set| crate::fold::denormal_modes(names, set));
    SHARED_FLAGS.iter().all(|&kind| caller.has(kind) == callee.has(kind))
        && MODES.into_iter().all(has_same_mode)
        && outer.iter().zip(inner).all(|(outer, inner)| inner == *outer || inner == b"dynamic")
        && have_compatible_features(editor, caller, callee)
}

/// All of a module for an AMD GPU runs on one chip, so only a different size of wave matters there.
fn have_compatible_features(editor: &Editor<'_>, caller: &AttrSet, callee: &AttrSet) -> bool {
    let names = &editor.ctx().names;
    let [outer, inner] = [caller, callee].map(|set| set.string(names, "target-features").unwrap_or_default());
    if !editor.is_amdgpu() {
        return outer == inner && caller.string(names, "target-cpu") == callee.string(names, "target-cpu");
    }
    let [outer, inner] = [outer, inner]
        .map(|list| list.split(|&byte| byte == b',').rfind(|feature| feature.starts_with(b"+wavefrontsize")));
    outer.zip(inner).is_none_or(|(outer, inner)| outer == inner)
}

/// Takes from the caller the liberties that the callee does not allow.
pub(super) fn weaken_caller(editor: &mut Editor<'_>, callee: GlobalId) {
    let module = &mut *editor.module;
    let lists =
        [editor.id, callee].map(|id| module.globals[id].as_function().map(|function| function.attributes));
    let [Some(outer), Some(inner)] = lists else { return };
    let ctx = &mut module.ctx;
    let allows = |list, key: &str| ctx.attributes.of_function(list).string(&ctx.names, key) == Some(b"true");
    let lost = LIBERTIES.iter().filter(|key| allows(outer, key) && !allows(inner, key));
    let lost: Vec<_> = lost.filter_map(|key| ctx.names.find(key.as_bytes())).collect();
    if let Some(function) = module.globals[editor.id].as_function_mut().filter(|_| !lost.is_empty()) {
        let mut list = ctx.attributes[outer].clone();
        let is_lost =
            |attribute: &Attribute| matches!(attribute, Attribute::String(key, _) if lost.contains(key));
        list.function = ctx.attributes.without(&ctx.names, list.function, is_lost);
        function.attributes = ctx.attributes.list(list);
    }
}
