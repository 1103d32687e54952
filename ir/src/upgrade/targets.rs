//! What changed for particular targets and languages, other than intrinsics.

use hashbrown::{HashMap, HashSet};

use super::attributes::{get_string, set_string};
use super::intrinsics::{Plan, apply};
use super::module_flags::{MIN, edit_flags, move_autorelease_marker};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::{CallingConv, Context, Function, Md, Module, NodeId, TypeId};

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

fn is_one_of(architecture: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| architecture.starts_with(prefix))
}

/// Whether the target's object format has comdats.
pub(crate) fn has_comdats(triple: &str) -> bool {
    const WITHOUT: [&str; 9] = ["darwin", "macos", "ios", "tvos", "watchos", "xros", "macho", "aix", "xcoff"];
    !triple.split('-').skip(1).any(|part| is_one_of(part, &WITHOUT))
}

/// The specifications of a data layout.
struct Layout(Vec<String>);

impl Layout {
    fn position(&self, prefix: &str) -> Option<usize> {
        self.0.iter().position(|part| part.starts_with(prefix))
    }

    fn append_unless(&mut self, prefix: &str, part: &str) {
        if self.position(prefix).is_none() {
            self.0.push(part.to_owned());
        }
    }

    fn replace(&mut self, old: &str, new: &str) {
        self.0.iter_mut().filter(|part| *part == old).for_each(|part| *part = new.to_owned());
    }

    /// The address spaces for mixed 32-bit and 64-bit pointers, after the mangling and the pointer size.
    fn add_mixed_pointers(&mut self) {
        let index =
            if self.0.get(2).is_some_and(|part| part == "p:32:32") && self.0.len() > 3 { 3 } else { 2 };
        if self.position("m:") == Some(1) && index < self.0.len() && self.position("p270:").is_none() {
            self.0.splice(index..index, ["p270:32:32", "p271:32:32", "p272:64:64"].map(String::from));
        }
    }

    fn upgrade_amdgpu(&mut self, is_gcn: bool) {
        self.append_unless("G", "G1");
        if is_gcn {
            self.append_unless("ni", "ni:7:8:9");
            if let Some(last) = self.0.last_mut().filter(|last| *last == "ni:7" || *last == "ni:7:8") {
                *last = "ni:7:8:9".to_owned();
            }
            self.append_unless("p7", "p7:160:256:256:32");
            self.append_unless("p8", "p8:128:128:128:48");
            self.replace("p8:128:128", "p8:128:128:128:48");
            self.append_unless("p9", "p9:192:256:256:32");
        }
        if self.position("m:e").is_none() {
            self.0.insert(0, "m:e".to_owned());
        }
    }

    fn upgrade_x86(&mut self, triple: &str) {
        self.add_mixed_pointers();
        let is_early = |part: &String| part.starts_with(['m', 'p', 'i']);
        let index = 1 + self.0.iter().skip(1).take_while(|part| is_early(part)).count();
        let is_ordered =
            self.0.first().is_some_and(|first| first == "e") && !self.0[index..].iter().any(is_early);
        if is_ordered && !triple.contains("elfiamcu") && self.position("i128:128").is_none() {
            self.0.insert(index, "i128:128".to_owned());
        }
        let is_msvc = triple.contains("-msvc") || triple.ends_with("-windows") || triple.ends_with("-win32");
        if is_msvc && !is_one_of(triple, &["x86_64", "amd64"]) {
            self.replace("f80:32", "f80:128");
        }
    }
}

/// A data layout with what its target has gained since.
pub(crate) fn data_layout(text: &str, triple: &str) -> String {
    let mut layout = Layout(text.split('-').filter(|_| !text.is_empty()).map(String::from).collect());
    let is_empty = text.is_empty();
    match architecture(triple) {
        arch @ ("amdgcn" | "r600") => layout.upgrade_amdgpu(arch == "amdgcn"),
        arch if is_one_of(arch, &["spirv32", "spirv64"]) || arch == "spir" || arch == "spir64" => {
            layout.append_unless("G", "G1")
        }
        "riscv64" | "loongarch64" => layout.replace("n64", "n32:64"),
        arch if is_one_of(arch, &["aarch64", "arm64"]) && !is_empty => {
            layout.append_unless("Fn32", "Fn32");
            layout.add_mixed_pointers();
        }
        "x86_64" | "x86_64h" | "amd64" | "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => {
            layout.upgrade_x86(triple)
        }
        arch => {
            let is_new_mips = is_one_of(arch, &["mips64", "mipsisa64"]) && layout.position("m:m").is_none();
            let has_wide_integers = is_new_mips || is_one_of(arch, &["sparc", "powerpc64", "ppc64", "wasm"]);
            if let Some(index) = layout
                .position("i64:64")
                .filter(|_| has_wide_integers && layout.position("i128:128").is_none())
            {
                layout.0.insert(index + 1, "i128:128".to_owned());
            }
            if triple.contains("-aix") && !is_empty && layout.position("f64:32:64").is_none() {
                layout.0.insert(layout.position("S128").unwrap_or(layout.0.len()), "f64:32:64".to_owned());
            }
        }
    }
    layout.0.join("-")
}

/// The sections of Objective-C category lists once had spaces after their commas.
pub(super) fn tidy_objc_sections(module: &mut Module) {
    let names = &mut module.ctx.names;
    for global in module.globals.arena.values_mut().filter(|global| global.as_variable().is_some()) {
        if names[global.section].starts_with(b"__DATA, __objc_catlist") {
            let parts: Vec<&[u8]> =
                names[global.section].split(|&byte| byte == b',').map(<[u8]>::trim_ascii).collect();
            global.section = names.intern(&parts.join(&b','));
        }
    }
}

/// The functions of the Objective-C runtime that the optimiser now knows as intrinsics.
const OBJC_RUNTIME: [&str; 29] = [
    "autorelease",
    "autoreleasePoolPop",
    "autoreleasePoolPush",
    "autoreleaseReturnValue",
    "copyWeak",
    "destroyWeak",
    "initWeak",
    "loadWeak",
    "loadWeakRetained",
    "moveWeak",
    "release",
    "retain",
    "retainAutorelease",
    "retainAutoreleaseReturnValue",
    "retainAutoreleasedReturnValue",
    "retainBlock",
    "storeStrong",
    "storeWeak",
    "unsafeClaimAutoreleasedReturnValue",
    "retainedObject",
    "unretainedObject",
    "unretainedPointer",
    "retain.autorelease",
    "sync.enter",
    "sync.exit",
    "arc.annotation.topdown.bbstart",
    "arc.annotation.topdown.bbend",
    "arc.annotation.bottomup.bbstart",
    "arc.annotation.bottomup.bbend",
];

/// In a module with the old marker, calls to the runtime become calls to intrinsics.
pub(super) fn upgrade_objc_runtime_calls(module: &mut Module) -> Result<()> {
    let mut renames = vec![("clang.arc.use".to_owned(), "clang.arc.use")];
    if move_autorelease_marker(module) {
        renames.extend(OBJC_RUNTIME.map(|name| (format!("objc_{}", name.replace('.', "_")), name)));
    }
    let mut plans = HashMap::new();
    for (old, new) in renames {
        let Some(old) =
            module.global_named(old.as_bytes()).filter(|&old| module.globals[old].as_function().is_some())
        else {
            continue;
        };
        let new = Intrinsic::named(&format!("llvm.objc.{new}"))
            .and_then(|intrinsic| intrinsic.declare(module, &[]));
        if let Some(new) =
            new.filter(|&new| module.globals[new].ty == module.globals[old].ty && module.is_declaration(old))
        {
            plans.insert(old, Plan::Adopt(new));
        }
    }
    apply(module, &plans, &mut HashMap::new())
}

/// Whether [`upgrade_objc_runtime_calls`] may have calls to change.
pub(super) fn has_objc_runtime(module: &Module) -> bool {
    let is_runtime = |name: &[u8]| name == b"clang.arc.use" || name.starts_with(b"objc_");
    module.globals.functions().any(|id| is_runtime(module.name_of(id)))
}

/// The properties of NVPTX functions were listed in named metadata, and are now on the functions.
pub(super) fn apply_nvvm_annotations(module: &mut Module) {
    const ANNOTATIONS: &str = "nvvm.annotations";
    let (mut kept, mut seen): (Vec<NodeId>, HashSet<NodeId>) = Default::default();
    for node in module.named_nodes(ANNOTATIONS).to_vec().into_iter().filter(|&node| seen.insert(node)) {
        let ctx = &mut module.ctx;
        let old = ctx.metadata.node(node).refs.to_vec();
        let Some(id) = old.first().and_then(|md| ctx.constants.as_global(md.as_const()?)) else { continue };
        let mut apply =
            |pair: &[Md]| annotate(ctx, module.globals[id].as_function_mut()?, pair[0], *pair.get(1)?);
        let rest: Vec<&[Md]> = old[1..].chunks(2).filter(|pair| apply(pair).is_none()).collect();
        if !rest.is_empty() {
            kept.push(ctx.metadata.tuple(&[&old[..1], &rest.concat()].concat()));
        }
    }
    if !seen.is_empty() {
        *module.named_nodes_mut(ANNOTATIONS) = kept;
    }
}

/// Applies one annotation; `None` if it stays one.
fn annotate(ctx: &mut Context, function: &mut Function, key: Md, value: Md) -> Option<()> {
    let (key, value) = (String::from_utf8_lossy(ctx.md_str(key)?).into_owned(), ctx.md_u64(value)?);
    match key.as_str() {
        "kernel" if value != 0 => function.convention = CallingConv::PTX_KERNEL,
        "kernel" => {}
        "maxclusterrank" | "cluster_max_blocks" | "minctasm" | "maxnreg" => {
            let key = format!("nvvm.{}", key.replace("cluster_max_blocks", "maxclusterrank"));
            set_string(ctx, function, &key, Some(value.to_string().as_bytes()));
        }
        _ => {
            let axis = "xyz".find(key.chars().last()?)?;
            let name = ["maxntid", "reqntid", "cluster_dim_"]
                .into_iter()
                .find(|&name| name == &key[..key.len() - 1])?;
            let name = format!("nvvm.{}", name.trim_end_matches('_'));
            let known =
                String::from_utf8_lossy(&get_string(ctx, function, &name).unwrap_or_default()).into_owned();
            let mut sizes: Vec<String> = known.split_terminator(',').map(String::from).collect();
            sizes.resize(sizes.len().max(axis + 1), "1".to_owned());
            sizes[axis] = value.to_string();
            set_string(ctx, function, &name, Some(sizes.join(",").as_bytes()));
        }
    }
    Some(())
}

const SIGN: &str = "sign-return-address";
const SIGN_KEY: &str = "sign-return-address-key";
const SWITCHES: [&str; 3] =
    ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"];
const SIGN_FLAGS: [&str; 3] = [SIGN, "sign-return-address-all", "sign-return-address-with-bkey"];
/// The value of a flag that says that the functions have their attributes already.
const MOVED: u64 = 2;

/// On Arm, branch protection was set for the module, and is now set on each function.
pub(super) fn move_branch_protection(module: &mut Module) {
    let triple = String::from_utf8_lossy(&module.triple);
    let value = |key: &str| module.flag(key).and_then(|flag| module.ctx.md_u64(flag));
    let is_moved = SWITCHES.iter().chain(&SIGN_FLAGS).any(|key| value(key) == Some(MOVED));
    if !is_one_of(architecture(&triple), &["arm", "thumb", "aarch64"]) || is_moved {
        return;
    }
    let signs = value(SIGN) == Some(1);
    let set: Vec<&str> = SWITCHES
        .into_iter()
        .chain(SIGN_FLAGS.into_iter().filter(|_| signs))
        .filter(|key| value(key) == Some(1))
        .collect();
    for id in module.globals.order.clone().into_iter().filter(|&id| module.bodies.is_defined(id)) {
        if let Some(function) = module.globals[id].as_function_mut() {
            protect(&mut module.ctx, function, &set);
        }
    }
    edit_flags(module, |ctx, key, [behaviour, _, value]| {
        if set.iter().any(|name| name.as_bytes() == key) {
            (*behaviour, *value) = (ctx.int(TypeId::I32, MIN).into(), ctx.int(TypeId::I32, MOVED).into());
        }
    });
}

/// Gives a function the attributes for the flags that are set, unless it has its own.
fn protect(ctx: &mut Context, function: &mut Function, set: &[&str]) {
    if set.contains(&SIGN) {
        let scope = if set.contains(&SIGN_FLAGS[1]) { "all" } else { "non-leaf" };
        let key = if set.contains(&SIGN_FLAGS[2]) { "b_key" } else { "a_key" };
        for (name, value) in [(SIGN, scope), (SIGN_KEY, key)] {
            if get_string(ctx, function, name).is_none() {
                set_string(ctx, function, name, Some(value.as_bytes()));
            }
        }
    } else if get_string(ctx, function, SIGN).is_some_and(|value| value == b"none") {
        set_string(ctx, function, SIGN, None);
        set_string(ctx, function, SIGN_KEY, None);
    }
    for name in SWITCHES {
        match get_string(ctx, function, name).as_deref() {
            Some(b"false") => set_string(ctx, function, name, None),
            Some(b"true") => set_string(ctx, function, name, Some(b"")),
            None if set.contains(&name) => set_string(ctx, function, name, Some(b"")),
            _ => {}
        }
    }
}
