//! What a function's attributes and callers mean for its code.

use bcforge_ir::{AttrKind, AttrListId, CallingConv, Context, GlobalId, Module, TypeId};
use bcforge_isa::Features;

use super::Program;
use crate::abi::calls::Convention;
use crate::abi::inputs::{Input, InputSet, KernelEntry};
use crate::abi::kernarg::{self, KernargLayout};
use crate::abi::shader::{CHAIN_FREE_VGPRS, Stage};
use crate::error::{Fault, Result};
use crate::subtarget::{Os, Subtarget};

const MAX_GROUP_SIZE: u32 = 1024;

/// A function to compile.
pub(crate) struct Routine {
    pub id: GlobalId,
    /// Its position among the routines.
    pub number: usize,
    pub attributes: AttrListId,
    pub result: TypeId,
    pub subtarget: Subtarget,
    /// The inputs that it receives.
    pub inputs: InputSet,
    pub role: Role,
    pub mode: FloatMode,
    /// The most work-items in a group, in all and along each axis.
    pub group_size: u32,
    pub group_sizes: [u32; 3],
    pub vgpr_budget: u32,
    /// The upper half of the addresses in the 32-bit constant space.
    pub high_address_bits: u32,
}

/// How a function is started.
pub(crate) enum Role {
    Kernel(Box<Kernel>),
    Shader(Stage),
    Function(Convention),
}

pub(crate) struct Kernel {
    pub entry: KernelEntry,
    pub layout: KernargLayout,
}

/// The floating-point fields of the mode register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatMode {
    /// Bit 0 keeps subnormal operands, and bit 1 subnormal results.
    pub denormals_32: u32,
    pub denormals_16_64: u32,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

impl FloatMode {
    fn new<'a>(attribute: impl Fn(&str) -> Option<&'a str>, is_shader: bool) -> FloatMode {
        let denormals = |text: &str| {
            let (results, operands) = text.split_once(',').unwrap_or((text, text));
            u32::from(operands != "preserve-sign") | u32::from(results != "preserve-sign") << 1
        };
        let general = attribute("denormal-fp-math").unwrap_or("ieee");
        FloatMode {
            denormals_32: denormals(attribute("denormal-fp-math-f32").unwrap_or(general)),
            denormals_16_64: denormals(general),
            ieee: attribute("amdgpu-ieee").map_or(!is_shader, |text| text != "false"),
            dx10_clamp: attribute("amdgpu-dx10-clamp") != Some("false"),
        }
    }

    pub fn flushes_float(self) -> bool {
        self.denormals_32 == 0
    }
}

pub(crate) fn string_attribute<'a>(ctx: &'a Context, list: AttrListId, key: &str) -> Option<&'a str> {
    std::str::from_utf8(ctx.attributes.of_function(list).string(&ctx.names, key)?).ok()
}

pub(super) fn is_kernel(module: &Module, id: GlobalId) -> bool {
    let convention = module.globals[id].as_function().map(|function| function.convention);
    matches!(convention, Some(CallingConv::AMDGPU_KERNEL | CallingConv::SPIR_KERNEL))
}

/// Whether a function is a kernel or a shader.
pub(super) fn is_entry(module: &Module, id: GlobalId) -> bool {
    is_kernel(module, id)
        || module.globals[id].as_function().and_then(|function| Stage::of(function.convention)).is_some()
}

/// The operands of a global's metadata attachment.
pub(super) fn attachment<'a>(module: &'a Module, id: GlobalId, name: &str) -> Option<&'a [bcforge_ir::Md]> {
    let node = module.globals[id].attachment(module.ctx.find_md_kind(name.as_bytes())?)?;
    Some(module.ctx.metadata.node(node).refs)
}

/// An attachment of three numbers.
pub(super) fn dimensions(module: &Module, id: GlobalId, name: &str) -> Option<[u32; 3]> {
    let sizes =
        attachment(module, id, name)?.iter().map(|&size| u32::try_from(module.ctx.md_u64(size)?).ok());
    sizes.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

/// One of the numbers that a string attribute lists.
pub(super) fn number_in(ctx: &Context, attributes: AttrListId, key: &str, index: usize) -> Option<u32> {
    parse_number(string_attribute(ctx, attributes, key)?.split(',').nth(index)?)
}

/// The upper half of the address of PAL's global table, if a function states one. All ones state none.
pub(crate) fn table_high(ctx: &Context, attributes: AttrListId) -> Option<u32> {
    number_in(ctx, attributes, "amdgpu-git-ptr-high", 0).filter(|&high| high != u32::MAX)
}

impl Kernel {
    fn new(
        program: &Program<'_>,
        id: GlobalId,
        attributes: AttrListId,
        subtarget: &Subtarget,
        inputs: InputSet,
    ) -> Result<Kernel> {
        const MESA_HIDDEN_BYTES: u32 = 16;
        let ctx = &program.module.ctx;
        let stated = number_in(ctx, attributes, "amdgpu-implicitarg-num-bytes", 0)
            .filter(|&size| size <= u16::MAX.into());
        let params = program.body(id).params();
        let names_hidden = (0..params.len()).any(|index| kernarg::is_hidden(ctx, attributes, index));
        let hidden_size = match subtarget.os {
            _ if !inputs.has(Input::ImplicitArgPtr) && !names_hidden => 0,
            Os::Mesa => MESA_HIDDEN_BYTES,
            _ => stated.unwrap_or(if program.code_object_version >= 5 { 256 } else { 56 }),
        };
        let layout = KernargLayout::new(ctx, &program.layout, params, attributes, hidden_size, subtarget.os)?;
        let can_preload = subtarget.has_feature(Features::CDNA2) && subtarget.os == Os::Hsa;
        let preloadable = layout.arguments.iter().enumerate().take_while(|(index, argument)| {
            can_preload
                && !argument.is_by_reference
                && ctx.attributes.of_param(attributes, *index).has(AttrKind::InReg)
        });
        let ends: Vec<u32> =
            preloadable.map(|(_, argument)| (argument.offset + argument.size).div_ceil(4)).collect();
        let has_kernarg = hidden_size > 0 || layout.arguments.iter().any(|argument| argument.size > 0);
        let table_high = table_high(ctx, attributes);
        Ok(Kernel { entry: KernelEntry::new(subtarget, inputs, has_kernarg, &ends, table_high), layout })
    }
}

impl Routine {
    pub(super) fn new(program: &Program<'_>, id: GlobalId, number: usize) -> Result<Routine> {
        let (module, ctx) = (program.module, &program.module.ctx);
        let function = module.globals[id].as_function().expect("a routine is a function");
        if function.prefix.or(function.prologue).is_some() {
            return Err(Fault::unsupported("prefix or prologue data"));
        }
        let (attributes, convention) = (function.attributes, function.convention);
        let attribute = |key: &str| string_attribute(ctx, attributes, key);
        let number_in = |key: &str, index: usize| number_in(ctx, attributes, key, index);
        let mut subtarget = program.subtarget;
        // Most features only repeat what the chip has.
        let features = attribute("target-features").unwrap_or_default().split(',');
        for feature in
            features.filter(|feature| feature.starts_with("+wavefrontsize") || feature.ends_with("mode"))
        {
            super::target::apply_feature(&mut subtarget, feature);
        }
        let mut inputs = program.calls.needs[id].inputs;
        let name = || convention.keyword().map_or_else(|| format!("cc {}", convention.0), str::to_owned);
        let role = match (Stage::of(convention), Convention::of(convention)) {
            _ if is_kernel(module, id) => {
                inputs = inputs.union(InputSet::undenied(|key| attribute(key).is_some()));
                Role::Kernel(Box::new(Kernel::new(program, id, attributes, &subtarget, inputs)?))
            }
            (Some(stage), _) if subtarget.os != Os::Hsa || stage == Stage::Chain => Role::Shader(stage),
            (Some(_), _) => {
                return Err(Fault::unsupported(format!("the calling convention {} under HSA", name())));
            }
            (_, Some(convention)) => Role::Function(convention),
            _ => return Err(Fault::unsupported(format!("the calling convention {}", name()))),
        };
        let is_shader = matches!(role, Role::Shader(_));
        let is_one_wave = is_shader && !matches!(role, Role::Shader(Stage::Compute | Stage::Chain));
        let stated_size =
            number_in("amdgpu-flat-work-group-size", 1).filter(|size| (1..=MAX_GROUP_SIZE).contains(size));
        let group_size =
            stated_size.unwrap_or(if is_one_wave { subtarget.wave_size() } else { MAX_GROUP_SIZE });
        let required = dimensions(module, id, "reqd_work_group_size").filter(|_| is_kernel(module, id));
        let vgpr_budget = match convention {
            CallingConv::AMDGPU_CS_CHAIN_PRESERVE => CHAIN_FREE_VGPRS.into(),
            _ => subtarget.vgpr_budget(group_size, number_in("amdgpu-waves-per-eu", 0).unwrap_or(1)),
        };
        Ok(Routine {
            id,
            number,
            attributes,
            result: ctx
                .types
                .as_function(module.globals[id].ty)
                .expect("a function has a function type")
                .result,
            subtarget,
            inputs,
            role,
            mode: FloatMode::new(attribute, is_shader),
            group_size,
            group_sizes: required.unwrap_or([group_size; 3]).map(|size| size.clamp(1, MAX_GROUP_SIZE)),
            vgpr_budget,
            high_address_bits: number_in("amdgpu-32bit-address-high-bits", 0).unwrap_or(0),
        })
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        if let Role::Kernel(kernel) = &self.role { Some(kernel) } else { None }
    }

    pub fn stage(&self) -> Option<Stage> {
        if let Role::Shader(stage) = self.role { Some(stage) } else { None }
    }

    /// Whether hardware starts it, so that no other code has run before.
    pub fn starts_wave(&self) -> bool {
        !matches!(self.role, Role::Function(_) | Role::Shader(Stage::Chain))
    }

    /// A string attribute that is one number.
    pub fn number_attribute(&self, ctx: &Context, key: &str) -> Option<u32> {
        number_in(ctx, self.attributes, key, 0)
    }
}

pub(super) fn parse_number(text: &str) -> Option<u32> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}
