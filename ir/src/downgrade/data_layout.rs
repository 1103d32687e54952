//! The data layout that an older version gives a target, and the types that it cannot hold.
//!
//! LLVM's code generators replace a module's layout by their own. So a type whose size or field offsets
//! differ between the two layouts is refused wherever memory depends on them.

use hashbrown::HashMap;

use super::{Target, each_body, each_global};
use crate::error::{Error, Result};
use crate::text::type_to_string;
use crate::version::since;
use crate::{AttrListId, Body, ConstId, Constant, Context, DataLayout, InstId, Module, Op, Type, TypeId};

/// The starts of architectures' names, the version that changed their layout, and a specification after
/// and before the change. Later changes come first.
const CHANGES: &[(&str, u8, &str, &str)] = &[
    ("amdgcn r600", 22, "m:e", ""),
    ("nvptx", 22, "i256:256", ""),
    ("powerpc ppc", 22, "f64:32:64", ""),
    ("amdgcn", 21, "p8:128:128:128:48", "p8:128:128"),
    ("nvptx", 21, "p6:32:32", ""),
    ("aarch64 arm64", 20, "p270:32:32", ""),
    ("aarch64 arm64", 20, "p271:32:32", ""),
    ("aarch64 arm64", 20, "p272:64:64", ""),
    ("mips powerpc ppc sparc wasm", 20, "i128:128", ""),
    ("aarch64 arm64", 19, "Fn32", ""),
    ("loongarch64", 19, "n32:64", "n64"),
    ("amdgcn", 18, "p9:192:256:256:32", ""),
    ("amdgcn", 18, "ni:7:8:9", "ni:7:8"),
    ("x86_64 amd64 i386 i486 i586 i686", 18, "i128:128", ""),
    ("amdgcn", 17, "p7:160:256:256:32", ""),
    ("amdgcn", 17, "p8:128:128", ""),
    ("amdgcn", 17, "ni:7:8", "ni:7"),
    ("powerpc ppc", 17, "Fn32", ""),
    ("powerpc ppc", 17, "Fi64", ""),
    ("riscv64", 16, "n32:64", "n64"),
    ("s390x", 16, "v128:64", ""),
];

/// The specifications, by how they start, that earlier versions cannot parse.
const NEWER_SYNTAX: &[(&str, u8)] = &[("pu", 22), ("pe", 22)];

const SCALABLE_STRUCTURES_IN_MEMORY: u8 = 17;
const SCALABLE_ARRAYS: u8 = 18;

struct Checker<'a> {
    target: &'a Target,
    today: DataLayout,
    /// Each older layout, after the version that ended it. The last is the target's.
    earlier: Vec<(u8, DataLayout)>,
    /// The first version that has a type, and the first that lays it out as today.
    types: HashMap<TypeId, (u8, u8)>,
    constants: hashbrown::HashSet<ConstId>,
}

pub(super) fn downgrade(module: &mut Module, target: &Target) -> Result<()> {
    let (today, earlier) = (module.data_layout.clone(), earlier_layouts(module, target)?);
    let mut checker =
        Checker { target, today, earlier, types: HashMap::new(), constants: Default::default() };
    each_global(module, |module, id| {
        let (ctx, global) = (&module.ctx, &mut module.globals[id]);
        checker.check(ctx, global.ty, global.as_variable().is_some())?;
        global.as_function().map_or(Ok(()), |function| checker.check_attributes(ctx, function.attributes))?;
        global.operands().try_for_each(|operand| checker.check_constant(ctx, operand))?;
        let wanted = checker.today.abi_align(&ctx.types, global.ty);
        let is_less_aligned =
            checker.earlier.last().is_some_and(|(_, old)| old.abi_align(&ctx.types, global.ty) < wanted);
        if is_less_aligned && global.as_variable().is_some() {
            global.align.get_or_insert(wanted);
        }
        Ok(())
    })?;
    each_body(module, |module, _, body| {
        let mut check =
            |inst| checker.check_inst(&module.ctx, body, inst).map_err(|it| it.or_at(body.position(inst)));
        body.all_insts().try_for_each(&mut check)
    })?;
    for constant in module.ctx.metadata.constants() {
        checker.check_constant(&module.ctx, constant).map_err(|error| error.within("in metadata"))?;
    }
    module.data_layout = checker.earlier.pop().map_or(checker.today, |(_, layout)| layout);
    Ok(())
}

fn earlier_layouts(module: &Module, target: &Target) -> Result<Vec<(u8, DataLayout)>> {
    let mut parts: Vec<&str> = module.data_layout.as_str().split('-').collect();
    for (part, (start, since)) in
        parts.iter().flat_map(|part| NEWER_SYNTAX.iter().map(move |row| (part, row)))
    {
        if part.starts_with(start) {
            target.needs(*since, format_args!("`{}` in the data layout", part.escape_debug()))?;
        }
    }
    let mut layouts: Vec<(u8, DataLayout)> = Vec::new();
    for &(architectures, since, new, old) in CHANGES.iter().filter(|row| !target.has(row.1)) {
        let applies = architectures.split(' ').any(|start| module.triple.starts_with(start.as_bytes()));
        if let Some(index) = parts.iter().position(|&part| applies && part == new) {
            parts.splice(index..=index, (!old.is_empty()).then_some(old));
            layouts.push((since, parts.join("-").parse().map_err(Error::new)?));
        }
    }
    Ok(layouts)
}

impl Checker<'_> {
    fn check_inst(&mut self, ctx: &Context, body: &Body, inst: InstId) -> Result<()> {
        let (op, operands) = (body[inst].op, body.operands(inst));
        self.check(ctx, body[inst].ty, matches!(op, Op::Load(_) | Op::VaArg))?;
        match op {
            Op::Gep(ty) | Op::Alloca { ty, .. } => self.check(ctx, ty, true)?,
            Op::Store(_) => self.check(ctx, body.type_of(ctx, operands[0]), true)?,
            _ => op.as_call().map_or(Ok(()), |call| self.check_attributes(ctx, call.attributes))?,
        }
        operands
            .iter()
            .filter_map(|it| it.as_const())
            .try_for_each(|constant| self.check_constant(ctx, constant))
    }

    fn check_attributes(&mut self, ctx: &Context, list: AttrListId) -> Result<()> {
        let mut types = ctx.attributes[list].sets().flat_map(|set| ctx.attributes[set].types());
        types.try_for_each(|ty| self.check(ctx, ty, true))
    }

    fn check_constant(&mut self, ctx: &Context, id: ConstId) -> Result<()> {
        if !self.constants.insert(id) {
            return Ok(());
        }
        self.check(ctx, ctx.constants.ty(id), false)?;
        if let Constant::Gep(gep) = &ctx.constants[id] {
            self.check(ctx, gep.source, true)?;
        }
        ctx.constants[id].operands().iter().try_for_each(|&operand| self.check_constant(ctx, operand))
    }

    fn check(&mut self, ctx: &Context, ty: TypeId, is_in_memory: bool) -> Result<()> {
        let (exists, is_laid_out) = self.versions_of(ctx, ty);
        let name = || type_to_string(ctx, ty);
        match (self.target.has(exists), self.target.has(is_laid_out) || !is_in_memory) {
            (false, _) => Err(self.target.refusal(exists, format_args!("the type {}", name()))),
            (_, false) => Err(self.target.refusal(is_laid_out, format_args!("today's layout of {}", name()))),
            _ => Ok(()),
        }
    }

    fn versions_of(&mut self, ctx: &Context, ty: TypeId) -> (u8, u8) {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let measure =
            |layout: &DataLayout| (layout.alloc_size(&ctx.types, ty), layout.field_offsets(&ctx.types, ty));
        let changed =
            self.earlier.iter().find(|(_, old)| measure(old) != measure(&self.today)).map_or(0, |row| row.0);
        let own = match ctx.types[ty] {
            Type::Target(_) => (since::TARGET_TYPES, 0),
            Type::Array { .. } if ctx.types.is_scalable(ty) => (SCALABLE_ARRAYS, changed),
            Type::Struct(_) if ctx.types.is_scalable(ty) => (0, changed.max(SCALABLE_STRUCTURES_IN_MEMORY)),
            // A pointer of another width is another type even in a register.
            Type::Ptr(_) => (changed, changed),
            _ => (0, changed),
        };
        let parts = ctx.types[ty].children().map(|part| self.versions_of(ctx, part));
        let versions = parts.fold(own, |all, part| (all.0.max(part.0), all.1.max(part.1)));
        self.types.insert(ty, versions);
        versions
    }
}
