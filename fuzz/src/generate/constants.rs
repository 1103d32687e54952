//! Constants.

use bcforge_ir::{FloatKind, Type, TypeId};

use super::Generator;

impl Generator<'_> {
    pub(super) fn typed_constant(&mut self, ty: TypeId, depth: u32) -> String {
        format!("{} {}", self.show(ty), self.constant(ty, depth))
    }

    /// A constant of type `ty`, with expressions nested up to `depth`.
    pub(super) fn constant(&mut self, ty: TypeId, depth: u32) -> String {
        match (self.dice.below(12), self.ctx.types[ty].clone()) {
            (9, _) => "poison".to_owned(),
            (10, _) => "undef".to_owned(),
            (6..9, Type::Int(bits)) if depth > 0 => self.int_expression(ty, bits, depth - 1),
            (..9, Type::Int(bits)) => self.integer(bits),
            (..9, Type::Float(kind)) => self.float(kind),
            (..9, Type::Ptr(space)) => self.pointer(ty, space, depth),
            (..9, Type::Vector { element, scalable, .. }) if scalable || self.dice.one_in(4) => {
                self.splat(ty, element, depth)
            }
            (..9, Type::Vector { .. }) => format!("<{}>", self.elements(ty, depth)),
            (..9, Type::Array { len: 1.., .. }) => format!("[{}]", self.elements(ty, depth)),
            (..9, Type::Struct(it)) if it.packed => format!("<{{ {} }}>", self.elements(ty, depth)),
            (..9, Type::Struct(_)) => format!("{{ {} }}", self.elements(ty, depth)),
            _ => "zeroinitializer".to_owned(),
        }
    }

    fn elements(&mut self, ty: TypeId, depth: u32) -> String {
        let types: Vec<TypeId> = (0..self.ctx.types.element_count(ty).unwrap_or(0))
            .filter_map(|it| self.ctx.types.element(ty, it))
            .collect();
        types.iter().map(|&element| self.typed_constant(element, depth)).collect::<Vec<String>>().join(", ")
    }

    fn splat(&mut self, ty: TypeId, element: TypeId, depth: u32) -> String {
        if depth == 0 || !self.dice.one_in(3) {
            return format!("splat ({})", self.typed_constant(element, 0));
        }
        format!(
            "insertelement ({}, {}, i32 0)",
            self.typed_constant(ty, depth - 1),
            self.typed_constant(element, 0)
        )
    }

    pub(super) fn integer(&mut self, bits: u32) -> String {
        let high = if bits > 64 { self.dice.number() } else { 0 };
        let magnitude = (u128::from(high) << 64 | u128::from(self.dice.number()))
            & (u128::MAX >> (128 - bits.min(128)) >> 1);
        if bits == 1 {
            self.dice.pick(&["false", "true"]).to_owned()
        } else {
            format!("{}{magnitude}", self.dice.maybe("-"))
        }
    }

    fn float(&mut self, kind: FloatKind) -> String {
        let (bits, more) = (self.dice.bits(), self.dice.number());
        match kind {
            FloatKind::Float | FloatKind::Double if self.dice.one_in(3) => {
                format!("{}.25e+0{}", more as i8, bits % 3)
            }
            FloatKind::Double if self.dice.one_in(3) => {
                format!("{}.{}e{}", bits % 10, more % 100_000, (bits >> 8) as i8)
            }
            FloatKind::Half => format!("0xH{:04X}", bits as u16),
            FloatKind::BFloat => format!("0xR{:04X}", bits as u16),
            FloatKind::Float => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            FloatKind::Double => format!("0x{bits:016X}"),
            // Only numbers with the leading bit set and a moderate exponent have one spelling.
            FloatKind::X86Fp80 => format!("0xK{:04X}{:016X}", 0x3F00 | more & 0x80FF, bits | 1 << 63),
            FloatKind::Fp128 => format!("0xL{more:016X}{bits:016X}"),
            _ => format!("0xM{bits:016X}{more:016X}"),
        }
    }

    fn int_expression(&mut self, ty: TypeId, bits: u32, depth: u32) -> String {
        let name = self.show(ty);
        let address = self.typed_constant(TypeId::PTR, depth);
        match self.dice.below(6) {
            0 if bits == 64 => format!("ptrtoaddr ({address} to i64)"),
            1 if bits < 64 => format!("trunc ({} to {name})", self.typed_constant(TypeId::I64, depth)),
            2 if bits == 32 => format!(
                "extractelement (<2 x i32> bitcast (i64 ptrtoint ({address} to i64) to <2 x i32>), i8 1)"
            ),
            3 | 4 => {
                let operation = self.dice.pick(&["add", "sub", "xor", "add nuw", "sub nsw"]);
                let other = self.typed_constant(ty, depth);
                format!("{operation} ({name} ptrtoint ({address} to {name}), {other})")
            }
            _ => format!("ptrtoint ({address} to {name})"),
        }
    }

    fn pointer(&mut self, ty: TypeId, space: u32, depth: u32) -> String {
        let (name, variable) = (self.show(ty), self.dice.pick(&self.variables));
        match self.dice.below(if depth == 0 { 2 } else { 7 }) {
            0 => "null".to_owned(),
            2 => format!("inttoptr ({} to {name})", self.typed_constant(TypeId::I64, depth - 1)),
            3 => {
                let (flags, source) =
                    (self.dice.pick(&["", "inbounds", "nusw nuw", "inrange(-8, 16)"]), self.sized_type(1));
                let index = self.int_type();
                let operands = [self.typed_constant(ty, depth - 1), self.typed_constant(index, 0)].join(", ");
                format!("getelementptr {flags} ({}, {operands})", self.show(source))
            }
            _ if space != 0 => format!("addrspacecast (ptr {variable} to {name})"),
            4 => format!(
                "ptrauth (ptr {variable}, i32 {}, i64 {}, ptr {variable})",
                self.dice.below(4),
                self.integer(64)
            ),
            5 => format!("{} @helper", self.dice.pick(&["dso_local_equivalent", "no_cfi"])),
            _ => variable,
        }
    }
}
