//! The abbreviations that BLOCKINFO gives to the blocks that every function has.

use bcforge_bitstream::Op::{self, Array, Char6, Fixed, Literal, Vbr};
use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::constants::*;
use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::codes::value_symtab::*;
use bcforge_bitstream::{AbbrevId, Writer};

/// The width of abbreviation IDs in the blocks that have many abbreviations.
pub(super) const WIDE: u32 = 5;

/// The abbreviations of one kind of block, by the code of their record. Each list starts with the tightest.
#[derive(Default)]
pub(super) struct ByCode(Vec<Vec<AbbrevId>>);

pub(super) struct Abbreviations {
    pub(super) names: ByCode,
    pub(super) constants: ByCode,
    pub(super) function: ByCode,
}

impl ByCode {
    /// Defines abbreviations for the current block, or the one that BLOCKINFO has selected.
    pub(super) fn define(out: &mut Writer, layouts: &[(u32, &[Op])]) -> ByCode {
        let mut by_code = ByCode::default();
        for &(code, operands) in layouts {
            by_code.0.resize(by_code.0.len().max(code as usize + 1), Vec::new());
            by_code.0[code as usize].push(out.define(&[&[Literal(code.into())], operands].concat()));
        }
        by_code
    }

    /// Writes a record as tightly as these abbreviations allow.
    #[inline(always)]
    pub(super) fn write<T: Copy + Into<u64>>(&self, out: &mut Writer, code: u32, fields: &[T]) {
        out.first_fitting(self.0.get(code as usize).map_or(&[], Vec::as_slice), code, fields);
    }
}

/// A field that holds the number of a type.
pub(super) fn type_field(type_count: usize) -> Op {
    Fixed((type_count + 1).ilog2() as u8 + 1)
}

impl Abbreviations {
    pub(super) fn define(out: &mut Writer, type_count: usize) -> Abbreviations {
        const VALUE: Op = Vbr(6);
        let ty = type_field(type_count);
        out.enter_block_info();
        out.select_block(VALUE_SYMTAB_BLOCK_ID);
        let names = ByCode::define(
            out,
            &[
                (VST_CODE_ENTRY, &[Vbr(8), Array, Char6]),
                (VST_CODE_ENTRY, &[Vbr(8), Array, Fixed(8)]),
                (VST_CODE_BBENTRY, &[Vbr(8), Array, Char6]),
                (VST_CODE_BBENTRY, &[Vbr(8), Array, Fixed(8)]),
            ],
        );
        out.select_block(CONSTANTS_BLOCK_ID);
        let constants = ByCode::define(
            out,
            &[
                (CST_CODE_SETTYPE, &[ty]),
                (CST_CODE_NULL, &[]),
                (CST_CODE_POISON, &[]),
                (CST_CODE_INTEGER, &[Vbr(8)]),
                (CST_CODE_FLOAT, &[Fixed(32)]),
                (CST_CODE_STRING, &[Array, Fixed(8)]),
                (CST_CODE_CSTRING, &[Array, Fixed(8)]),
            ],
        );
        out.select_block(FUNCTION_BLOCK_ID);
        let function = ByCode::define(
            out,
            &[
                (FUNC_CODE_INST_LOAD, &[VALUE, ty, Vbr(4), Fixed(1)]),
                (FUNC_CODE_INST_STORE, &[VALUE, VALUE, Vbr(4), Fixed(1)]),
                (FUNC_CODE_INST_BINOP, &[VALUE, VALUE, Fixed(4)]),
                (FUNC_CODE_INST_BINOP, &[VALUE, VALUE, Fixed(4), Fixed(8)]),
                (FUNC_CODE_INST_CAST, &[VALUE, ty, Fixed(4)]),
                (FUNC_CODE_INST_CAST, &[VALUE, ty, Fixed(4), Fixed(8)]),
                (FUNC_CODE_INST_CMP2, &[VALUE, VALUE, Fixed(6)]),
                (FUNC_CODE_INST_VSELECT, &[VALUE, VALUE, VALUE]),
                (FUNC_CODE_INST_EXTRACTELT, &[VALUE, VALUE]),
                (FUNC_CODE_INST_INSERTELT, &[VALUE, VALUE, VALUE]),
                (FUNC_CODE_INST_GEP, &[Fixed(3), ty, Array, VALUE]),
                (FUNC_CODE_INST_CALL, &[Vbr(6), Fixed(18), Array, VALUE]),
                (FUNC_CODE_INST_RET, &[VALUE]),
                (FUNC_CODE_INST_RET, &[]),
                (FUNC_CODE_INST_BR, &[Vbr(6)]),
                (FUNC_CODE_INST_BR, &[Vbr(6), Vbr(6), VALUE]),
                (FUNC_CODE_INST_UNREACHABLE, &[]),
                (FUNC_CODE_DEBUG_LOC, &[Vbr(6), Vbr(6), Vbr(8), Vbr(8), Literal(0)]),
                (FUNC_CODE_DEBUG_LOC_AGAIN, &[]),
                (FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE, &[Vbr(8), Vbr(8), Vbr(8), VALUE]),
            ],
        );
        out.leave();
        Abbreviations { names, constants, function }
    }
}
