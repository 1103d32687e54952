//! What a function's attributes and callers mean for its code.

use bcforge_ir::{AttrListId, CallingConv, Context, GlobalId, Module, TypeId};

use super::Program;
use crate::abi::inputs::{Input, InputSet, KernelEntry};
use crate::abi::kernarg::KernargLayout;
use crate::error::{Fault, Result};
use crate::subtarget::Subtarget;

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
    pub kernel: Option<Kernel>,
    pub mode: FloatMode,
    /// The most work-items in a group, in all and along each axis.
    pub group_size: u32,
    pub group_sizes: [u32; 3],
    pub vgpr_budget: u32,
    /// The upper half of the addresses in the 32-bit constant space.
    pub high_address_bits: u32,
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
    fn new<'a>(attribute: impl Fn(&str) -> Option<&'a str>) -> FloatMode {
        let denormals = |text: &str| {
            let (results, operands) = text.split_once(',').unwrap_or((text, text));
            u32::from(operands != "preserve-sign") | u32::from(results != "preserve-sign") << 1
        };
        let general = attribute("denormal-fp-math").unwrap_or("ieee");
        FloatMode {
            denormals_32: denormals(attribute("denormal-fp-math-f32").unwrap_or(general)),
            denormals_16_64: denormals(general),
            ieee: attribute("amdgpu-ieee") != Some("false"),
            dx10_clamp: attribute("amdgpu-dx10-clamp") != Some("false"),
        }
    }

    pub fn flushes_float(self) -> bool {
        self.denormals_32 == 0
    }
}

pub(super) fn string_attribute<'a>(ctx: &'a Context, list: AttrListId, key: &str) -> Option<&'a str> {
    std::str::from_utf8(ctx.attributes.of_function(list).string(&ctx.names, key)?).ok()
}

pub(super) fn is_kernel(module: &Module, id: GlobalId) -> bool {
    let convention = module.globals[id].as_function().map(|function| function.convention);
    matches!(convention, Some(CallingConv::AMDGPU_KERNEL | CallingConv::SPIR_KERNEL))
}

/// The operands of a function's metadata attachment.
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

impl Routine {
    pub(super) fn new(program: &Program<'_>, id: GlobalId, number: usize) -> Result<Routine> {
        let (module, ctx) = (program.module, &program.module.ctx);
        let function = module.globals[id].as_function().expect("a routine is a function");
        let is_kernel = is_kernel(module, id);
        if !is_kernel
            && !matches!(function.convention, CallingConv::C | CallingConv::FAST | CallingConv::COLD)
        {
            let name = function
                .convention
                .keyword()
                .map_or_else(|| format!("cc {}", function.convention.0), str::to_owned);
            return Err(Fault::unsupported(format!("the calling convention {name}")));
        }
        if function.prefix.or(function.prologue).is_some() {
            return Err(Fault::unsupported("prefix or prologue data"));
        }
        let attribute = |key: &str| string_attribute(ctx, function.attributes, key);
        let number_in = |key: &str, index: usize| parse_number(attribute(key)?.split(',').nth(index)?);
        let mut subtarget = program.subtarget;
        // Most features only repeat what the chip has.
        let features = attribute("target-features").unwrap_or_default().split(',');
        for feature in
            features.filter(|feature| feature.starts_with("+wavefrontsize") || feature.ends_with("cumode"))
        {
            super::target::apply_feature(&mut subtarget, feature);
        }
        let stated_size =
            number_in("amdgpu-flat-work-group-size", 1).filter(|size| (1..=MAX_GROUP_SIZE).contains(size));
        let group_size = stated_size.unwrap_or(MAX_GROUP_SIZE);
        let required = dimensions(module, id, "reqd_work_group_size").filter(|_| is_kernel);
        let mut inputs = program.calls.needs[id].inputs;
        let mut kernel = None;
        if is_kernel {
            inputs = inputs.union(InputSet::undenied(|key| attribute(key).is_some()));
            let default_size = if program.code_object_version >= 5 { 256 } else { 56 };
            let stated = number_in("amdgpu-implicitarg-num-bytes", 0).filter(|&size| size <= u16::MAX.into());
            let hidden_size =
                if inputs.has(Input::ImplicitArgPtr) { stated.unwrap_or(default_size) } else { 0 };
            let layout = KernargLayout::new(
                ctx,
                &program.layout,
                program.body(id).params(),
                function.attributes,
                hidden_size,
            )?;
            kernel = Some(Kernel { entry: KernelEntry::new(&subtarget, inputs, layout.size > 0), layout });
        }
        Ok(Routine {
            id,
            number,
            attributes: function.attributes,
            result: ctx
                .types
                .as_function(module.globals[id].ty)
                .expect("a function has a function type")
                .result,
            subtarget,
            inputs,
            kernel,
            mode: FloatMode::new(attribute),
            group_size,
            group_sizes: required.unwrap_or([group_size; 3]).map(|size| size.clamp(1, MAX_GROUP_SIZE)),
            vgpr_budget: subtarget.vgpr_budget(group_size, number_in("amdgpu-waves-per-eu", 0).unwrap_or(1)),
            high_address_bits: number_in("amdgpu-32bit-address-high-bits", 0).unwrap_or(0),
        })
    }
}

pub(super) fn parse_number(text: &str) -> Option<u32> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}
