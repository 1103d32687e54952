//! What LLVM knows of each target extension type.

use crate::TargetType;

/// The storage of a target extension type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TargetLayout {
    /// The size in bytes; `None` for that of a pointer.
    pub(crate) bytes: Option<u64>,
    pub(crate) scalable: bool,
}

impl TargetType {
    fn is_in(&self, family: &str) -> bool {
        self.name.starts_with(family.as_bytes())
    }

    fn is(&self, name: &str) -> bool {
        *self.name == *name.as_bytes()
    }

    /// `None` if values of the type cannot be stored.
    pub(crate) fn layout(&self) -> Option<TargetLayout> {
        let fixed = |bytes: u64| Some(TargetLayout { bytes: Some(bytes), scalable: false });
        let scalable = |bytes: u64| Some(TargetLayout { bytes: Some(bytes), scalable: true });
        let first_int = self.ints.first().copied().map_or(0, u64::from);
        match &*self.name {
            b"spirv.IntegralConstant" | b"spirv.Literal" => None,
            b"spirv.Padding" | b"dx.Padding" => fixed(first_int),
            b"aarch64.svcount" => scalable(2),
            b"riscv.vector.tuple" => scalable(8 * first_int),
            b"amdgcn.named.barrier" => fixed(16),
            b"llvm.test.vectorelement" => fixed(4),
            _ if self.is_in("spirv.") || self.is_in("dx.") => {
                Some(TargetLayout { bytes: None, scalable: false })
            }
            _ => None,
        }
    }

    /// Whether `zeroinitializer` is a value of the type.
    pub(crate) fn has_zero(&self) -> bool {
        let is_special = ["spirv.Image", "spirv.SignedImage", "spirv.Type", "spirv.Padding"];
        let is_plain_spirv =
            self.is_in("spirv.") && self.layout().is_some() && !is_special.iter().any(|name| self.is(name));
        is_plain_spirv || self.is("aarch64.svcount") || self.is("riscv.vector.tuple")
    }

    /// Whether a global variable can have the type.
    pub fn can_be_global(&self) -> bool {
        (self.is_in("spirv.") && self.layout().is_some())
            || self.is_in("dx.")
            || self.is("amdgcn.named.barrier")
    }

    /// Whether an `alloca` can have the type.
    pub fn can_be_local(&self) -> bool {
        let is_global_only = ["amdgcn.named.barrier", "spirv.Padding", "dx.Padding"];
        self.layout().is_some() && !is_global_only.iter().any(|name| self.is(name))
    }

    /// Whether values of the type are as restricted as tokens.
    pub fn is_token_like(&self) -> bool {
        self.is_in("dx.") && !self.is("dx.Padding")
    }

    pub(crate) fn can_be_vector_element(&self) -> bool {
        self.is("llvm.test.vectorelement")
    }

    pub(crate) fn check_parameters(&self) -> Result<(), &'static str> {
        let (counts, rule) = match &*self.name {
            b"aarch64.svcount" => ((0, 0), "aarch64.svcount takes no parameters"),
            b"riscv.vector.tuple" => ((1, 1), "riscv.vector.tuple takes one type and one integer"),
            b"amdgcn.named.barrier" => ((0, 1), "amdgcn.named.barrier takes one integer and no type"),
            _ => return Ok(()),
        };
        if counts == (self.types.len(), self.ints.len()) { Ok(()) } else { Err(rule) }
    }
}
