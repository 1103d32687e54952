//! The metadata note, which tells a runtime how to launch each kernel.

use std::collections::BTreeMap;

use bcforge_ir::{AttrKind, FloatKind, GlobalId, Md, Type};
use bcforge_isa::code_object::{KernelArg, KernelMetadata, Metadata, Node};

use super::descriptor::Resources;
use super::routine::{attachment, dimensions, parse_number, string_attribute};
use super::{Kernel, Program, Routine};
use crate::abi::inputs::Input;
use crate::abi::kernarg::Argument;
use crate::abi::space;
use crate::pipeline::Compiled;

/// When a hidden argument is listed.
#[derive(Clone, Copy)]
enum Listed {
    Always,
    Unless(&'static str),
    WithPrintf,
    WithDynamicLds,
    WithQueuePtr,
    WithoutApertureRegisters,
}

use Listed::*;

/// Offset, size and name, from code object version 5 on.
const HIDDEN: [(u32, u32, &str, Listed); 23] = [
    (0, 4, "block_count_x", Always),
    (4, 4, "block_count_y", Always),
    (8, 4, "block_count_z", Always),
    (12, 2, "group_size_x", Always),
    (14, 2, "group_size_y", Always),
    (16, 2, "group_size_z", Always),
    (18, 2, "remainder_x", Always),
    (20, 2, "remainder_y", Always),
    (22, 2, "remainder_z", Always),
    (40, 8, "global_offset_x", Always),
    (48, 8, "global_offset_y", Always),
    (56, 8, "global_offset_z", Always),
    (64, 2, "grid_dims", Always),
    (72, 8, "printf_buffer", WithPrintf),
    (80, 8, "hostcall_buffer", Unless("amdgpu-no-hostcall-ptr")),
    (88, 8, "multigrid_sync_arg", Unless("amdgpu-no-multigrid-sync-arg")),
    (96, 8, "heap_v1", Unless("amdgpu-no-heap-ptr")),
    (104, 8, "default_queue", Unless("amdgpu-no-default-queue")),
    (112, 8, "completion_action", Unless("amdgpu-no-completion-action")),
    (120, 4, "dynamic_lds_size", WithDynamicLds),
    (192, 4, "private_base", WithoutApertureRegisters),
    (196, 4, "shared_base", WithoutApertureRegisters),
    (200, 8, "queue_ptr", WithQueuePtr),
];

/// In version 4, each offset takes the first of its rows that applies.
const HIDDEN_V4: [(u32, u32, &str, Listed); 12] = [
    (0, 8, "global_offset_x", Always),
    (8, 8, "global_offset_y", Always),
    (16, 8, "global_offset_z", Always),
    (24, 8, "printf_buffer", WithPrintf),
    (24, 8, "hostcall_buffer", Unless("amdgpu-no-hostcall-ptr")),
    (24, 8, "none", Always),
    (32, 8, "default_queue", Unless("amdgpu-no-default-queue")),
    (32, 8, "none", Always),
    (40, 8, "completion_action", Unless("amdgpu-no-completion-action")),
    (40, 8, "none", Always),
    (48, 8, "multigrid_sync_arg", Unless("amdgpu-no-multigrid-sync-arg")),
    (48, 8, "none", Always),
];

fn numbers(values: impl IntoIterator<Item = u32>) -> Node {
    Node::Array(values.into_iter().map(Node::from).collect())
}

/// A map of the entries that have a value.
fn present<const N: usize>(entries: [(&str, Option<Node>); N]) -> BTreeMap<String, Node> {
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn text(bytes: &[u8]) -> Node {
    Node::String(String::from_utf8_lossy(bytes).into_owned())
}

impl Program<'_> {
    /// The triple and target ID.
    pub(super) fn target_name(&self) -> String {
        format!("{}--{}", self.subtarget.os.triple(), self.subtarget.target)
    }

    /// The operands of each node of a named list.
    fn named_tuples(&self, name: &str) -> impl Iterator<Item = &[Md]> {
        self.module.named_nodes(name).iter().map(|&node| self.module.ctx.metadata.node(node).refs)
    }

    pub(super) fn metadata(&self, kernels: Vec<KernelMetadata>) -> Metadata {
        let formats =
            self.named_tuples("llvm.printf.fmts").filter_map(|refs| self.module.ctx.md_str(*refs.first()?));
        let formats: Vec<Node> = formats.map(text).collect();
        let other = present([
            ("amdhsa.version", Some(numbers([1, if self.code_object_version >= 5 { 2 } else { 1 }]))),
            ("amdhsa.printf", (!formats.is_empty()).then_some(Node::Array(formats))),
        ]);
        Metadata { kernels, target: self.target_name(), other }
    }

    pub(super) fn kernel_metadata(
        &self,
        routine: &Routine,
        kernel: &Kernel,
        needs: Resources,
        compiled: &Compiled,
    ) -> KernelMetadata {
        let (module, subtarget, is_recent) = (self.module, &routine.subtarget, self.code_object_version >= 5);
        let attribute = |key: &str| string_attribute(&module.ctx, routine.attributes, key);
        let most_groups = |axis: usize| {
            let count = parse_number(attribute("amdgpu-max-num-workgroups")?.split(',').nth(axis)?)?;
            (count != 0 && count != u32::MAX).then_some(count.into())
        };
        let version = self.named_tuples("opencl.ocl.version").next().and_then(|refs| refs.get(..2));
        let version =
            version.map(|refs| numbers(refs.iter().map(|&part| module.ctx.md_u64(part).unwrap_or(0) as u32)));
        let kind = ["init", "fini"].into_iter().find(|kind| attribute(&format!("device-{kind}")).is_some());
        let name = String::from_utf8_lossy(&self.symbol_name(routine.id)).into_owned();
        let explicit = kernel.layout.arguments.iter().enumerate().filter(|(_, argument)| !argument.is_hidden);
        let explicit = explicit.map(|(index, argument)| self.argument(routine, index, argument));
        KernelMetadata {
            symbol: format!("{name}.kd"),
            name,
            args: explicit.chain(self.hidden_arguments(routine, kernel)).collect(),
            kernarg_segment_size: kernel.layout.size,
            kernarg_segment_align: kernel.layout.align,
            group_segment_fixed_size: self.lds.static_size(routine.id),
            private_segment_fixed_size: needs.stack_bytes,
            max_flat_workgroup_size: routine.group_size,
            wavefront_size: subtarget.wave_size(),
            sgpr_count: needs.total_sgprs(subtarget),
            vgpr_count: needs.total_vgprs(subtarget),
            other: present([
                (
                    ".agpr_count",
                    subtarget.has_feature(bcforge_isa::Features::AGPRS).then_some(needs.agprs.into()),
                ),
                (".sgpr_spill_count", Some(compiled.spilled_sgprs.into())),
                (".vgpr_spill_count", Some(compiled.spilled_vgprs.into())),
                (".uses_dynamic_stack", is_recent.then_some(needs.has_dynamic_stack.into())),
                (
                    ".workgroup_processor_mode",
                    (is_recent && subtarget.is_rdna()).then_some(u32::from(!subtarget.cu_mode).into()),
                ),
                (
                    ".uniform_work_group_size",
                    (is_recent && attribute("uniform-work-group-size") == Some("true")).then_some(1.into()),
                ),
                (".language", version.is_some().then(|| "OpenCL C".into())),
                (".language_version", version),
                (".reqd_workgroup_size", dimensions(module, routine.id, "reqd_work_group_size").map(numbers)),
                (".workgroup_size_hint", dimensions(module, routine.id, "work_group_size_hint").map(numbers)),
                (".vec_type_hint", self.vector_type_hint(routine.id).map(Node::String)),
                (".device_enqueue_symbol", self.enqueue_symbol(routine.id).map(|name| text(&name))),
                (".kind", kind.map(Node::from)),
                (".max_num_workgroups_x", most_groups(0)),
                (".max_num_workgroups_y", most_groups(1)),
                (".max_num_workgroups_z", most_groups(2)),
            ]),
        }
    }

    /// OpenCL's name for the type in a kernel's `vec_type_hint`.
    fn vector_type_hint(&self, kernel: GlobalId) -> Option<String> {
        let ctx = &self.module.ctx;
        let &[example, is_signed] = attachment(self.module, kernel, "vec_type_hint")? else { return None };
        let ty = ctx.constants.ty(example.as_const()?);
        let sign = if ctx.md_u64(is_signed)? == 0 { "u" } else { "" };
        let element = match ctx.types[ctx.types.scalar(ty)] {
            Type::Int(8) => format!("{sign}char"),
            Type::Int(16) => format!("{sign}short"),
            Type::Int(32) => format!("{sign}int"),
            Type::Int(64) => format!("{sign}long"),
            Type::Float(FloatKind::Half) => "half".to_owned(),
            Type::Float(FloatKind::Float) => "float".to_owned(),
            Type::Float(FloatKind::Double) => "double".to_owned(),
            _ => return None,
        };
        Some(element + &ctx.types.vector_shape(ty).map_or_else(String::new, |(len, _)| len.to_string()))
    }

    /// The variable in which the runtime describes a kernel to the kernels that enqueue it.
    fn enqueue_symbol(&self, kernel: GlobalId) -> Option<Vec<u8>> {
        let ctx = &self.module.ctx;
        let handle =
            ctx.constants.as_global(attachment(self.module, kernel, "associated")?.first()?.as_const()?)?;
        let is_handle = &ctx.names[self.module.globals[handle].section] == b".amdgpu.kernel.runtime.handle";
        is_handle.then(|| self.symbol_name(handle))
    }

    fn hidden_arguments(&self, routine: &Routine, kernel: &Kernel) -> Vec<KernelArg> {
        let applies = |listed: Listed| match listed {
            Always => true,
            Unless(key) => string_attribute(&self.module.ctx, routine.attributes, key).is_none(),
            WithPrintf => !self.module.named_nodes("llvm.printf.fmts").is_empty(),
            WithDynamicLds => {
                self.lds.is_dynamic(routine.id)
                    || self
                        .body(routine.id)
                        .params()
                        .iter()
                        .any(|&ty| self.module.ctx.types.address_space(ty) == Some(space::LOCAL))
            }
            // A trap finds the queue there if no register leads to it.
            WithQueuePtr => {
                kernel.entry.sgprs(Input::QueuePtr).is_some() || !routine.subtarget.has_aperture_registers()
            }
            WithoutApertureRegisters => !routine.subtarget.has_aperture_registers(),
        };
        let rows = if self.code_object_version >= 5 { &HIDDEN[..] } else { &HIDDEN_V4 };
        let listed = rows.iter().filter(|&&(offset, size, _, listed)| {
            offset + size <= kernel.layout.hidden_size && applies(listed)
        });
        let arg = |&(offset, size, name, _): &(u32, u32, &str, Listed)| KernelArg {
            offset: kernel.layout.hidden_offset + offset,
            size,
            value_kind: format!("hidden_{name}"),
            ..KernelArg::default()
        };
        let mut args: Vec<KernelArg> = listed.map(arg).collect();
        args.dedup_by_key(|arg| arg.offset);
        args
    }

    fn argument(&self, routine: &Routine, index: usize, argument: &Argument) -> KernelArg {
        let ctx = &self.module.ctx;
        let attributes = ctx.attributes.of_param(routine.attributes, index);
        let noted = |name: &str| {
            ctx.md_str(*attachment(self.module, routine.id, name)?.get(index)?)
                .filter(|text| !text.is_empty())
        };
        let has_qualifier = |word: &str| {
            noted("kernel_arg_type_qual")
                .is_some_and(|all| all.split(|&byte| byte == b' ').any(|one| one == word.as_bytes()))
        };
        let pointer_space = if let Type::Ptr(number) = ctx.types[argument.ty] { Some(number) } else { None };
        let value_kind = match (noted("kernel_arg_base_type").unwrap_or_default(), pointer_space) {
            _ if has_qualifier("pipe") => "pipe",
            (name, _) if name.starts_with(b"image") && name.ends_with(b"_t") => "image",
            (b"sampler_t", _) => "sampler",
            (b"queue_t", _) => "queue",
            (_, Some(space::LOCAL)) => "dynamic_shared_pointer",
            (_, None | Some(space::BUFFER_FAT_POINTER)) => "by_value",
            (_, Some(_)) => "global_buffer",
        };
        let is_plain_pointer = matches!(value_kind, "global_buffer" | "dynamic_shared_pointer");
        let space_name = ["generic", "global", "region", "local", "constant", "private"]
            .get(pointer_space.unwrap_or(u32::MAX) as usize);
        let is_exclusive =
            pointer_space.is_some() && !argument.is_by_reference && attributes.has(AttrKind::NoAlias);
        let actual_access = [
            (AttrKind::ReadNone, "read_only"),
            (AttrKind::ReadOnly, "read_only"),
            (AttrKind::WriteOnly, "write_only"),
        ];
        let own_name = Some(self.body(routine.id).name(bcforge_ir::Value::arg(index as u32)))
            .filter(|name| !name.is_empty());
        let flag = |word: &str| has_qualifier(word).then_some(true.into());
        KernelArg {
            offset: argument.offset,
            size: argument.size,
            value_kind: value_kind.to_owned(),
            pointee_align: (pointer_space == Some(space::LOCAL))
                .then(|| attributes.int(AttrKind::Alignment).unwrap_or(1) as u32),
            other: present([
                (".name", noted("kernel_arg_name").or(own_name).map(text)),
                (".type_name", noted("kernel_arg_type").map(text)),
                (".address_space", space_name.filter(|_| is_plain_pointer).map(|&name| name.into())),
                (
                    ".access",
                    noted("kernel_arg_access_qual")
                        .filter(|access| matches!(*access, b"read_only" | b"write_only" | b"read_write"))
                        .map(text),
                ),
                (
                    ".actual_access",
                    actual_access
                        .iter()
                        .find(|row| is_exclusive && attributes.has(row.0))
                        .map(|row| row.1.into()),
                ),
                (".is_const", flag("const")),
                (".is_restrict", flag("restrict")),
                (".is_volatile", flag("volatile")),
                (".is_pipe", flag("pipe")),
            ]),
        }
    }
}
