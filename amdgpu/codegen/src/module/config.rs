//! How functions are described to drivers other than HSA's: the register values of `.AMDGPU.config`,
//! the header of a Mesa kernel, and PAL's metadata.

use std::collections::BTreeMap;

use bcforge_isa::code_object::{Field, KernelCode, KernelDescriptor, Node};
use bcforge_isa::{Features, Generation};

use super::descriptor::Resources;
use super::{Kernel, Program, Routine};
use crate::abi::shader::Stage;
use crate::pipeline::Compiled;
use crate::subtarget::Os;

const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const SPI_PS_INPUT_ENA: u32 = 0x2_86cc;
const SPI_PS_INPUT_ADDR: u32 = 0x2_86d0;
const SPI_PS_IN_CONTROL: u32 = 0x2_86d8;
const SPI_TMPRING_SIZE: u32 = 0x2_86e8;
const VGT_SHADER_STAGES_EN: u32 = 0x2_8b54;
/// Not registers, but listed like them.
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;

/// What the hardware has for one stage.
struct Hardware {
    name: &'static str,
    /// The address of its `PGM_RSRC1`. `PGM_RSRC2` follows.
    rsrc1: u32,
    /// From gfx10 on, the bits there for ordered memory and for work-groups that span compute units.
    ordered: u32,
    spanning: u32,
    /// The register and the bit that select wave32.
    wave32: Option<(u32, u32)>,
}

fn hardware(stage: Option<Stage>) -> Hardware {
    let (name, rsrc1, ordered, spanning, wave32) = match stage {
        Some(Stage::Pixel) => ("ps", 0xb028, 1 << 25, 0, Some((SPI_PS_IN_CONTROL, 1 << 15))),
        Some(Stage::Vertex) => ("vs", 0xb128, 1 << 27, 0, Some((VGT_SHADER_STAGES_EN, 1 << 23))),
        Some(Stage::Geometry) => ("gs", 0xb228, 1 << 25, 1 << 27, Some((VGT_SHADER_STAGES_EN, 1 << 22))),
        Some(Stage::Export) => ("es", 0xb328, 0, 0, None),
        Some(Stage::Hull) => ("hs", 0xb428, 1 << 24, 1 << 26, Some((VGT_SHADER_STAGES_EN, 1 << 21))),
        Some(Stage::Local) => ("ls", 0xb528, 0, 0, None),
        Some(Stage::Compute) => ("cs", 0xb848, 0, 0, Some((COMPUTE_DISPATCH_INITIATOR, 1 << 15))),
        Some(Stage::Chain) | None => ("cs", 0xb848, 0, 0, None),
    };
    Hardware { name, rsrc1, ordered, spanning, wave32 }
}

/// One function, with all that is known of it.
pub(super) struct Described<'a> {
    pub program: &'a Program<'a>,
    pub routine: &'a Routine,
    pub compiled: &'a Compiled,
    pub needs: Resources,
    pub descriptor: &'a KernelDescriptor,
}

impl Described<'_> {
    fn is_compute(&self) -> bool {
        matches!(self.routine.stage(), None | Some(Stage::Compute | Stage::Chain))
    }

    fn lds_blocks(&self) -> u32 {
        let subtarget = &self.routine.subtarget;
        let granule = match subtarget.generation() {
            Generation::Gfx6 => 256,
            _ if subtarget.has_feature(Features::CDNA4) => 1280,
            Generation::Gfx11 | Generation::Gfx12 if self.routine.stage() == Some(Stage::Pixel) => 1024,
            _ => 512,
        };
        self.program.lds.static_size(self.routine.id).div_ceil(granule)
    }

    /// `PGM_RSRC1` and `PGM_RSRC2`.
    fn program_resources(&self) -> [u32; 2] {
        /// The fields that `PGM_RSRC1` has in every stage.
        const COMMON: u32 = 0x00ff_ffff;
        let (subtarget, stage) = (&self.routine.subtarget, self.routine.stage());
        let mut fields = self.descriptor.clone();
        if !self.is_compute() {
            let Hardware { ordered, spanning, .. } = hardware(stage);
            let modes =
                if subtarget.is_rdna() { ordered | if subtarget.cu_mode { 0 } else { spanning } } else { 0 };
            let extra_lds = if stage == Some(Stage::Pixel) { self.lds_blocks() << 8 } else { 0 };
            return [
                fields.get(Field::COMPUTE_PGM_RSRC1) & COMMON | modes,
                fields.get(Field::ENABLE_PRIVATE_SEGMENT) | extra_lds,
            ];
        }
        fields.set(Field::GRANULATED_LDS_SIZE, self.lds_blocks().min(Field::GRANULATED_LDS_SIZE.max()));
        if stage == Some(Stage::Compute) {
            fields.set(Field::USER_SGPR_COUNT, Stage::Compute.first_inputs(subtarget).0.into());
            let ids = [
                Field::ENABLE_SGPR_WORKGROUP_ID_X,
                Field::ENABLE_SGPR_WORKGROUP_ID_Y,
                Field::ENABLE_SGPR_WORKGROUP_ID_Z,
            ];
            ids.into_iter()
                .for_each(|id| fields.set(id, subtarget.has_feature(Features::ARCHITECTED_SGPRS).into()));
        }
        [Field::COMPUTE_PGM_RSRC1, Field::COMPUTE_PGM_RSRC2].map(|field| fields.get(field))
    }

    fn pixel_inputs(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let inputs = self.compiled.inputs.pixel.into_iter();
        inputs.flat_map(|inputs| [[SPI_PS_INPUT_ENA, inputs.enabled], [SPI_PS_INPUT_ADDR, inputs.addressed]])
    }

    /// Its part of `.AMDGPU.config`.
    pub fn config(&self) -> Vec<[u32; 2]> {
        /// The counts of VGPRs and SGPRs, which are all that Mesa takes from a graphics stage's `PGM_RSRC1`.
        const COUNTS: u32 = 0x3ff;
        let subtarget = &self.routine.subtarget;
        let granule = if subtarget.is_before(Generation::Gfx11) { 1024 } else { 256 };
        let scratch = (self.needs.stack_bytes * subtarget.wave_size()).div_ceil(granule) << 12;
        let (address, [rsrc1, rsrc2]) = (hardware(self.routine.stage()).rsrc1, self.program_resources());
        let mut pairs = match self.is_compute() {
            true => vec![[address, rsrc1], [address + 4, rsrc2], [COMPUTE_TMPRING_SIZE, scratch]],
            false => vec![[address, rsrc1 & COUNTS], [SPI_TMPRING_SIZE, scratch]],
        };
        pairs.extend(self.compiled.inputs.pixel.map(|_| [address + 4, rsrc2 & !1]));
        pairs.extend(self.pixel_inputs());
        pairs.extend([
            [SPILLED_SGPRS, self.compiled.spilled_sgprs],
            [SPILLED_VGPRS, self.compiled.spilled_vgprs],
        ]);
        pairs
    }

    /// The header, if this is a Mesa kernel.
    pub fn kernel_code(&self) -> Option<KernelCode> {
        /// The properties that a descriptor and the header have in the same bits.
        const SHARED_PROPERTIES: u32 = 0x7ff;
        const LEAST_ALIGN: u32 = 16;
        let subtarget = &self.routine.subtarget;
        let Kernel { layout, .. } = self.routine.kernel().filter(|_| subtarget.os == Os::Mesa)?;
        let [rsrc1, rsrc2] = self.program_resources();
        let fields = [
            ("compute_pgm_rsrc1", rsrc1),
            ("compute_pgm_rsrc2", rsrc2),
            ("code_properties", self.descriptor.get(Field::KERNEL_CODE_PROPERTIES) & SHARED_PROPERTIES),
            ("private_element_size", 1),
            ("is_ptr64", 1),
            ("is_dynamic_callstack", self.needs.has_dynamic_stack.into()),
            ("is_xnack_enabled", subtarget.may_replay().into()),
            ("workitem_private_segment_byte_size", self.needs.stack_bytes),
            ("workgroup_group_segment_byte_size", self.program.lds.static_size(self.routine.id)),
            ("kernarg_segment_byte_size", layout.size),
            ("kernarg_segment_alignment", layout.align.max(LEAST_ALIGN).ilog2()),
            ("wavefront_sgpr_count", self.needs.total_sgprs(subtarget)),
            ("workitem_vgpr_count", self.needs.total_vgprs(subtarget)),
        ];
        let mut code = KernelCode::new(subtarget);
        for (name, value) in fields {
            let is_known = code.set(name, value.into());
            debug_assert!(is_known, "{name}");
        }
        Some(code)
    }
}

/// The one pipeline that a module makes for PAL.
#[derive(Default)]
pub(super) struct Pipeline {
    stages: BTreeMap<String, Node>,
    functions: BTreeMap<String, Node>,
    /// By their addresses in dwords.
    registers: BTreeMap<u32, u32>,
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Node {
    Node::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

impl Pipeline {
    pub fn add(&mut self, function: &Described<'_>) {
        let Described { program, routine, needs, .. } = *function;
        let (subtarget, hardware) = (&routine.subtarget, hardware(routine.stage()));
        let name = String::from_utf8_lossy(&program.symbol_name(routine.id)).into_owned();
        let [rsrc1, rsrc2] = function.program_resources();
        let wave32 = hardware.wave32.filter(|_| !subtarget.wave64).map(|(address, bit)| [address, bit]);
        let pairs = [[hardware.rsrc1, rsrc1], [hardware.rsrc1 + 4, rsrc2]].into_iter().chain(wave32);
        for [address, value] in pairs.chain(function.pixel_inputs()) {
            *self.registers.entry(address / 4).or_default() |= value;
        }
        let mut entries = vec![
            (".sgpr_count", needs.total_sgprs(subtarget).into()),
            (".vgpr_count", needs.total_vgprs(subtarget).into()),
        ];
        if routine.starts_wave() {
            entries.extend([
                (".entry_point", Node::String(format!("_amdgpu_{}_main", hardware.name))),
                (".entry_point_symbol", Node::String(name)),
                (".scratch_memory_size", needs.stack_bytes.next_multiple_of(16).into()),
            ]);
            self.stages.insert(format!(".{}", hardware.name), map(entries));
        } else {
            let frame = function.compiled.frame_bytes;
            entries.extend([
                (".backend_stack_size", frame.into()),
                (".stack_frame_size_in_bytes", frame.into()),
                (".lds_size", program.lds.static_size(routine.id).into()),
            ]);
            self.functions.insert(name, map(entries));
        }
    }

    pub fn into_document(self) -> Node {
        let lists = [(".hardware_stages", self.stages), (".shader_functions", self.functions)];
        let lists =
            lists.into_iter().filter(|list| !list.1.is_empty()).map(|(key, list)| (key, Node::Map(list)));
        let pipeline = map(lists.chain([(".registers", Node::Registers(self.registers))]));
        map([("amdpal.pipelines", Node::Array(vec![pipeline]))])
    }
}
