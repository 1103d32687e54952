//! The operations of a `DIExpression`.

macro_rules! operations {
    ($($name:ident = $code:literal,)*) => {
        $(#[doc = concat!("`DW_OP_", stringify!($name), "`")] pub const $name: u64 = $code;)*
    };
}

operations! {
    DEREF = 0x06, CONSTU = 0x10, CONSTS = 0x11, DUP = 0x12, OVER = 0x14, SWAP = 0x16, ROT = 0x17,
    XDEREF = 0x18, ABS = 0x19, AND = 0x1A, DIV = 0x1B, MINUS = 0x1C, MOD = 0x1D, MUL = 0x1E, NEG = 0x1F,
    NOT = 0x20, OR = 0x21, PLUS = 0x22, PLUS_UCONST = 0x23, SHL = 0x24, SHR = 0x25, SHRA = 0x26,
    XOR = 0x27, EQ = 0x29, NE = 0x2E, LIT0 = 0x30, REG0 = 0x50, REG31 = 0x6F, BREG0 = 0x70,
    BREG31 = 0x8F, REGX = 0x90, BREGX = 0x92, DEREF_SIZE = 0x94, PUSH_OBJECT_ADDRESS = 0x97,
    BIT_PIECE = 0x9D, STACK_VALUE = 0x9F, LLVM_FRAGMENT = 0x1000, LLVM_CONVERT = 0x1001,
    LLVM_TAG_OFFSET = 0x1002, LLVM_ENTRY_VALUE = 0x1003, LLVM_IMPLICIT_POINTER = 0x1004,
    LLVM_ARG = 0x1005, LLVM_EXTRACT_BITS_SEXT = 0x1006, LLVM_EXTRACT_BITS_ZEXT = 0x1007,
}

fn argument_count(operation: u64) -> usize {
    match operation {
        LLVM_CONVERT | LLVM_FRAGMENT | LLVM_EXTRACT_BITS_SEXT | LLVM_EXTRACT_BITS_ZEXT | BREGX => 2,
        CONSTU | CONSTS | DEREF_SIZE | PLUS_UCONST | REGX | BREG0..=BREG31 => 1,
        LLVM_TAG_OFFSET | LLVM_ENTRY_VALUE | LLVM_ARG => 1,
        _ => 0,
    }
}

/// The first version of LLVM whose verifier allows the operation, or 0 if all that can be written for do.
pub(crate) fn since(operation: u64) -> u8 {
    match operation {
        EQ..=NE => 17,
        LLVM_EXTRACT_BITS_SEXT | LLVM_EXTRACT_BITS_ZEXT => 19,
        ROT | ABS | NEG => 22,
        _ => 0,
    }
}

/// Each operation with its arguments. The last may lack some, if the expression is not valid.
pub fn split(mut elements: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
    std::iter::from_fn(move || {
        let (&operation, rest) = elements.split_first()?;
        let arguments;
        (arguments, elements) = rest.split_at(argument_count(operation).min(rest.len()));
        Some((operation, arguments))
    })
}

/// Whether LLVM knows every operation and finds each in a place where it may stand.
pub fn is_valid(elements: &[u64]) -> bool {
    let mut end = 0;
    for (operation, arguments) in split(elements) {
        let before = &elements[..end];
        end += 1 + arguments.len();
        let after = &elements[end..];
        let fits = match operation {
            _ if arguments.len() < argument_count(operation) => false,
            REG0..=REG31 | BREG0..=BREG31 => return true,
            LLVM_FRAGMENT => after.is_empty(),
            STACK_VALUE => matches!(after, [] | [LLVM_FRAGMENT, ..]),
            SWAP => elements.len() > 1,
            LLVM_ENTRY_VALUE => return matches!(before, [] | [LLVM_ARG, 0]) && arguments == [1],
            DEREF | CONSTU | CONSTS | DUP | OVER | ROT..=XOR | EQ..=NE | LIT0 => true,
            REGX | BREGX | DEREF_SIZE | PUSH_OBJECT_ADDRESS | LLVM_CONVERT..=LLVM_EXTRACT_BITS_ZEXT => true,
            _ => false,
        };
        if !fits {
            return false;
        }
    }
    true
}
