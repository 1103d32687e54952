//! Lists the code of a code object.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bcforge_isa::code_object::KernelMetadata;
use bcforge_isa::{Inst, Operand, Target, Type, op};

use super::CodeObject;
use crate::memory::Global;

impl CodeObject {
    /// Writes every instruction with the address that a [`Fault`](crate::Fault) gives for it.
    pub fn disassemble(&self, out: &mut dyn Write) -> io::Result<()> {
        let entry = |kernel: &KernelMetadata| {
            let (descriptor, address) = self.image.descriptor(&kernel.symbol).ok()?;
            Some((
                address.wrapping_add_signed(descriptor.entry_offset()),
                (kernel.name.clone(), self.target_of(&descriptor)),
            ))
        };
        let kernels: BTreeMap<u64, (String, Target)> = self.kernels().iter().filter_map(entry).collect();
        // A function has no descriptor, so it is read in the wave size of a kernel beside it.
        let mut target = kernels.values().next().map_or(self.target, |kernel| kernel.1);
        for segment in self.image.segments.iter().filter(|segment| segment.executable) {
            let mut offset = 0;
            while let Some(dword) = segment.bytes[offset..].first_chunk::<4>() {
                let address = segment.address + offset as u64;
                if let Some((name, own)) = kernels.get(&address) {
                    writeln!(out, "{}:", name.escape_debug())?;
                    target = *own;
                }
                let shown = address - Global::IMAGE_BASE;
                offset += match Inst::decode(&segment.bytes[offset..], &target) {
                    Ok((inst, size)) if inst.op == op::S_CODE_END => size,
                    Ok((inst, size)) => write_instruction(&inst, shown, &target, out).map(|()| size)?,
                    Err(_) => writeln!(out, "{shown:#8x}:  .long {:#010x}", u32::from_le_bytes(*dword))
                        .map(|()| 4)?,
                };
            }
        }
        Ok(())
    }
}

fn write_instruction(inst: &Inst, address: u64, target: &Target, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{address:#8x}:  {}", inst.display(target))?;
    let is_branch = inst
        .op
        .signature(target)
        .and_then(|signature| signature.srcs[0])
        .is_some_and(|info| info.ty == Type::Label);
    match inst.srcs[0] {
        Operand::Const(dwords) if is_branch => {
            writeln!(out, "  ; to {:#x}", (address + 4).wrapping_add_signed(4 * i64::from(dwords as i16)))
        }
        _ => writeln!(out),
    }
}
