//! The abbreviations that BLOCKINFO gives to the blocks that every function has.

use bcforge_bitstream::Op::{self, Array, Char6, Fixed, Literal, Vbr};
use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::constants::*;
use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::codes::value_symtab::*;
use bcforge_bitstream::{AbbrevId, Writer};

/// The width of abbreviation IDs in the blocks that have many abbreviations.
pub(super) const WIDE: u32 = 5;

const VALUE: Op = Vbr(6);
/// Stands for [`type_field`].
const TYPE: Op = Fixed(0);

/// The abbreviations of a function's own block.
const FUNCTION: &[(u32, &[Op])] = &[
    (FUNC_CODE_INST_LOAD, &[VALUE, TYPE, Vbr(4), Fixed(1)]),
    (FUNC_CODE_INST_STORE, &[VALUE, VALUE, Vbr(4), Fixed(1)]),
    (FUNC_CODE_INST_BINOP, &[VALUE, VALUE, Fixed(4)]),
    (FUNC_CODE_INST_BINOP, &[VALUE, VALUE, Fixed(4), Fixed(8)]),
    (FUNC_CODE_INST_CAST, &[VALUE, TYPE, Fixed(4)]),
    (FUNC_CODE_INST_CAST, &[VALUE, TYPE, Fixed(4), Fixed(8)]),
    (FUNC_CODE_INST_CMP2, &[VALUE, VALUE, Fixed(6)]),
    (FUNC_CODE_INST_VSELECT, &[VALUE, VALUE, VALUE]),
    (FUNC_CODE_INST_EXTRACTELT, &[VALUE, VALUE]),
    (FUNC_CODE_INST_INSERTELT, &[VALUE, VALUE, VALUE]),
    (FUNC_CODE_INST_GEP, &[Fixed(3), TYPE, Array, VALUE]),
    (FUNC_CODE_INST_CALL, &[Vbr(6), Fixed(18), Array, VALUE]),
    (FUNC_CODE_INST_RET, &[VALUE]),
    (FUNC_CODE_INST_RET, &[]),
    (FUNC_CODE_INST_BR, &[Vbr(6)]),
    (FUNC_CODE_INST_BR, &[Vbr(6), Vbr(6), VALUE]),
    (FUNC_CODE_INST_UNREACHABLE, &[]),
    (FUNC_CODE_DEBUG_LOC, &[Vbr(6), Vbr(6), Vbr(8), Vbr(8), Literal(0)]),
    (FUNC_CODE_DEBUG_LOC_AGAIN, &[]),
    (FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE, &[Vbr(8), Vbr(8), Vbr(8), VALUE]),
];

/// The abbreviations of one kind of block, by the code of their record. Each list starts with the tightest.
#[derive(Default)]
pub(super) struct ByCode(Vec<Vec<AbbrevId>>);

pub(super) struct Abbreviations {
    pub(super) names: ByCode,
    pub(super) constants: ByCode,
    function: ByCode,
    type_bits: u8,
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
    Fixed(type_bits(type_count))
}

fn type_bits(type_count: usize) -> u8 {
    (type_count + 1).ilog2() as u8 + 1
}

/// The ID and the operands of the row of [`FUNCTION`] that has this code and `N` operands before any array.
const fn function_row<const N: usize>(code: u32) -> (AbbrevId, [Op; N]) {
    let mut index = 0;
    loop {
        if FUNCTION[index].0 == code
            && let Some((ops, [] | [Array, _])) = FUNCTION[index].1.split_first_chunk()
        {
            return (AbbrevId(AbbrevId::FIRST_APPLICATION_ABBREV.0 + index as u32), *ops);
        }
        index += 1;
    }
}

impl Abbreviations {
    pub(super) fn define(out: &mut Writer, type_count: usize) -> Abbreviations {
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
        let with_type = |op: &Op| if *op == TYPE { ty } else { *op };
        let ops = Vec::from_iter(FUNCTION.iter().map(|row| Vec::from_iter(row.1.iter().map(with_type))));
        let function =
            ByCode::define(out, &Vec::from_iter(FUNCTION.iter().zip(&ops).map(|(row, ops)| (row.0, &**ops))));
        out.leave();
        Abbreviations { names, constants, function, type_bits: type_bits(type_count) }
    }

    /// Writes a record of a function's own block. The frequent ones get code of their own, which writes the same bits.
    #[inline(always)]
    pub(super) fn write_in_function(&self, out: &mut Writer, code: u32, fields: &[u64]) {
        macro_rules! by_own_code {
            ($($code:ident [$($field:ident)* $(; $rest:ident)?])*) => {
                match (code, fields) {
                    $(($code, &[$($field,)* $(ref $rest @ ..)?]) => {
                        self.write_as::<$code, _>(out, [$($field),*], None$(.or(Some($rest)))?)
                    })*
                    _ => false,
                }
            };
        }
        let is_written = by_own_code! {
            FUNC_CODE_INST_LOAD [pointer ty align volatile]
            FUNC_CODE_INST_STORE [pointer value align volatile]
            FUNC_CODE_INST_BINOP [left right op]
            FUNC_CODE_INST_BINOP [left right op flags]
            FUNC_CODE_INST_CAST [value ty op]
            FUNC_CODE_INST_CAST [value ty op flags]
            FUNC_CODE_INST_CMP2 [left right predicate]
            FUNC_CODE_INST_VSELECT [left right condition]
            FUNC_CODE_INST_EXTRACTELT [vector lane]
            FUNC_CODE_INST_INSERTELT [vector element lane]
            FUNC_CODE_INST_GEP [flags ty; operands]
            FUNC_CODE_INST_CALL [attributes convention; operands]
            FUNC_CODE_INST_BR [target]
            FUNC_CODE_INST_BR [first second condition]
            FUNC_CODE_DEBUG_LOC [line column scope inlined_at implicit]
            FUNC_CODE_DEBUG_LOC_AGAIN []
        };
        if !is_written {
            self.write_by_table(out, code, fields);
        }
    }

    #[inline(always)]
    fn write_as<const CODE: u32, const N: usize>(
        &self,
        out: &mut Writer,
        fields: [u64; N],
        array: Option<&[u64]>,
    ) -> bool {
        let (id, mut ops) = const { function_row::<N>(CODE) };
        for op in &mut ops {
            if *op == TYPE {
                *op = Fixed(self.type_bits);
            }
        }
        out.abbreviated_as(id, ops, fields, array)
    }

    #[inline(never)]
    fn write_by_table(&self, out: &mut Writer, code: u32, fields: &[u64]) {
        self.function.write(out, code, fields);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_with_code_of_their_own_get_the_bits_of_the_table() {
        let mut start = Writer::new(*b"TEST");
        let abbreviations = Abbreviations::define(&mut start, 100);
        let blank = start.detached(FUNCTION_BLOCK_ID, WIDE);
        let bytes = |write: &dyn Fn(&mut Writer)| {
            let (mut stream, mut block) = (start.clone(), blank.clone());
            write(&mut block);
            stream.splice(&block.finish_block());
            stream.finish()
        };
        for (&(code, _), count) in FUNCTION.iter().flat_map(|row| (0..7).map(move |count| (row, count))) {
            for (place, value) in
                (0..7).flat_map(|place| [1, 16, 128, 256, 1 << 18, u64::MAX].map(|it| (place, it)))
            {
                let fields = Vec::from_iter((0..count).map(|index| if index == place { value } else { 0 }));
                assert_eq!(
                    bytes(&|out| abbreviations.write_in_function(out, code, &fields)),
                    bytes(&|out| abbreviations.write_by_table(out, code, &fields)),
                    "record {code} with {fields:?}"
                );
            }
        }
    }
}
