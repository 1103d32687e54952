//! Turns accesses, each of which is naturally aligned up to a dword, into those of the hardware.

use bcforge_isa::evergreen::{AluOp, CONSTANT_BUFFER_BYTES, WriteOp};
use bcforge_isa::{Op as Gcn, op};
use smallvec::smallvec;

use super::Expanded;
use crate::lir::builder::Builder;
use crate::lir::{Access, IntOp, Predicate, Space, Value, Words, low_bits};
use crate::r600::{Frame, Op, Resource};

const LDS_ATOMICS: [(Gcn, AluOp); 13] = [
    (op::DS_ADD_RTN_U32, AluOp::LDS_ADD_RET),
    (op::DS_SUB_RTN_U32, AluOp::LDS_SUB_RET),
    (op::DS_INC_RTN_U32, AluOp::LDS_INC_RET),
    (op::DS_DEC_RTN_U32, AluOp::LDS_DEC_RET),
    (op::DS_MIN_RTN_I32, AluOp::LDS_MIN_INT_RET),
    (op::DS_MAX_RTN_I32, AluOp::LDS_MAX_INT_RET),
    (op::DS_MIN_RTN_U32, AluOp::LDS_MIN_UINT_RET),
    (op::DS_MAX_RTN_U32, AluOp::LDS_MAX_UINT_RET),
    (op::DS_AND_RTN_B32, AluOp::LDS_AND_RET),
    (op::DS_OR_RTN_B32, AluOp::LDS_OR_RET),
    (op::DS_XOR_RTN_B32, AluOp::LDS_XOR_RET),
    (op::DS_STOREXCHG_RTN_B32, AluOp::LDS_WRXCHG_RET),
    (op::DS_CMPST_RTN_B32, AluOp::LDS_CMPST_RET),
];

/// By the logarithm of the size.
const LDS_READS: [AluOp; 3] = [AluOp::LDS_UBYTE_READ_RET, AluOp::LDS_USHORT_READ_RET, AluOp::LDS_READ_RET];
const LDS_WRITES: [AluOp; 3] = [AluOp::LDS_BYTE_WRITE, AluOp::LDS_SHORT_WRITE, AluOp::LDS_WRITE];

impl Builder {
    pub(super) fn expand_load(&mut self, access: Access, address: Value, frame: Frame) -> Words {
        let Access { resource, bytes, is_volatile, .. } = access;
        let count = u32::from(bytes).div_ceil(4);
        match (access.space, self.as_const(address)) {
            (Space::Local, _) => self.evergreen_access(
                Op::Lds { op: LDS_READS[bytes.ilog2() as usize], is_volatile },
                &[address],
                1,
            ),
            (Space::Private, _) => {
                let dword = self.read_frame(address, frame);
                smallvec![self.part_of_dword(dword, address, bytes)]
            }
            (_, Some(offset))
                if resource == Resource::Parameters && offset <= CONSTANT_BUFFER_BYTES - u32::from(bytes) =>
            {
                let dwords: Words = (0..count)
                    .map(|index| self.evergreen_value(Op::Parameter(offset / 4 + index), &[]))
                    .collect();
                dwords.iter().map(|&dword| self.part_of_dword(dword, address, bytes)).collect()
            }
            _ => {
                self.evergreen_access(Op::Fetch { resource, bytes, is_volatile }, &[address], count as usize)
            }
        }
    }

    pub(super) fn expand_store(
        &mut self,
        access: Access,
        address: Value,
        data: &[Value],
        frame: Frame,
    ) -> Result<(), &'static str> {
        let Access { bytes, is_volatile, .. } = access;
        match access.space {
            Space::Local => {
                let op = LDS_WRITES[bytes.ilog2() as usize];
                self.evergreen_access(Op::Lds { op, is_volatile }, &[address, data[0]], 0);
            }
            Space::Private => self.write_frame(address, data[0], bytes, frame),
            _ if access.resource != Resource::Global => return Err("a store to a constant or a parameter"),
            _ if bytes < 4 => {
                let (index, zero) = (self.dword_index(address), self.constant(0));
                let clean = self.int_const(IntOp::And, data[0], low_bits(8 * u32::from(bytes)));
                let [bits, mask] = self.placed_in_dword(clean, address, bytes);
                self.evergreen_access(
                    Op::Write { op: WriteOp::MaskOr, is_volatile },
                    &[index, bits, zero, zero, mask],
                    0,
                );
            }
            _ => {
                let index = self.dword_index(address);
                self.evergreen_access(
                    Op::Write { op: WriteOp::Store, is_volatile },
                    &[&[index], data].concat(),
                    0,
                );
            }
        }
        Ok(())
    }

    pub(super) fn expand_atomic(&mut self, op: Gcn, args: &[Value]) -> Expanded {
        let &(_, op) = LDS_ATOMICS.iter().find(|row| row.0 == op).ok_or("this atomic operation")?;
        Ok(self.evergreen_access(Op::Lds { op, is_volatile: true }, args, 1))
    }

    /// An aligned address over four. Accesses at whole dwords from one base then share its shift.
    pub(crate) fn dword_index(&mut self, address: Value) -> Value {
        match self.function.with_constant(address, IntOp::Add) {
            // The sum could wrap only if the base has its top bit.
            Some((base, offset)) if offset.is_multiple_of(4) && (self.possible(base) | offset) >> 31 == 0 => {
                let index = self.int_const(IntOp::LShr, base, 2);
                self.int_const(IntOp::Add, index, offset / 4)
            }
            _ => self.int_const(IntOp::LShr, address, 2),
        }
    }

    /// How many bits from the bottom of its dword an access lies.
    fn shift_in_dword(&mut self, address: Value, bytes: u8) -> Value {
        let byte = self.int_const(IntOp::And, address, 4u32.saturating_sub(bytes.into()));
        self.int_const(IntOp::Shl, byte, 3)
    }

    fn part_of_dword(&mut self, dword: Value, address: Value, bytes: u8) -> Value {
        let shift = self.shift_in_dword(address, bytes);
        let shifted = self.int(IntOp::LShr, dword, shift);
        self.int_const(IntOp::And, shifted, low_bits(8 * u32::from(bytes)))
    }

    /// `data` moved to its place in a dword, and the mask of that place.
    fn placed_in_dword(&mut self, data: Value, address: Value, bytes: u8) -> [Value; 2] {
        let (shift, mask) =
            (self.shift_in_dword(address, bytes), self.constant(low_bits(8 * u32::from(bytes))));
        [data, mask].map(|bits| self.int(IntOp::Shl, bits, shift))
    }

    /// The row of a private address, and each channel that it may be in, with whether it is.
    fn frame_cells(&mut self, address: Value, frame: Frame) -> (Value, Vec<(u8, Value)>) {
        let index = self.dword_index(address);
        let (row, channel) = (
            self.int_const(IntOp::LShr, index, frame.channels.ilog2()),
            self.int_const(IntOp::And, index, frame.channels - 1),
        );
        let mut cells: Vec<(u8, Value)> = (0..frame.channels)
            .map(|candidate| (candidate as u8, self.compare_const(Predicate::Eq, channel, candidate)))
            .collect();
        cells.retain(|&(_, is_meant)| self.as_const(is_meant) != Some(0));
        (row, cells)
    }

    fn read_frame(&mut self, address: Value, frame: Frame) -> Value {
        let ((row, cells), nothing) = (self.frame_cells(address, frame), self.undef(false));
        cells.into_iter().fold(nothing, |chosen, (channel, is_meant)| {
            let dword = self.evergreen_access(Op::ReadFrame { channel }, &[row], 1)[0];
            self.select(is_meant, dword, chosen)
        })
    }

    fn write_frame(&mut self, address: Value, data: Value, bytes: u8, frame: Frame) {
        let ((row, cells), [bits, mask]) =
            (self.frame_cells(address, frame), self.placed_in_dword(data, address, bytes));
        for (channel, is_meant) in cells {
            let old = self.evergreen_access(Op::ReadFrame { channel }, &[row], 1)[0];
            let merged = if bytes < 4 { self.alu(AluOp::BFI_INT, &[mask, bits, old]) } else { bits };
            let new = self.select(is_meant, merged, old);
            self.evergreen_access(Op::WriteFrame { channel }, &[row, new], 0);
        }
    }
}
