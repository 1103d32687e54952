//! A function apart from its body: its type, calling convention, attributes and attachments.

use bcforge_ir::{
    AttrKind, AttrSet, CallingConv, Function, FunctionType, GlobalId, Md, MdKind, TypeId, UnnamedAddr,
};

use crate::Place;
use crate::attachments::profile;
use crate::attributes::{self, Callee};
use crate::describe::convention_name;
use crate::facts::Facts;
use crate::problem::{Check, Faults};

pub fn check(facts: &Facts<'_>, id: GlobalId, function: &Function, faults: &mut Faults) {
    let ty = facts.module.globals[id].ty;
    let Some(signature) = facts.types.as_function(ty) else {
        faults.add(not_a_function_type(facts, ty));
        return;
    };
    let header = Header { facts, id, function, signature };
    let callee = if facts.is_intrinsic(id) { Callee::Intrinsic } else { Callee::Ordinary };
    attributes::check_list(facts, function.attributes, ty, callee, faults);
    faults.add(attributes::check_length(facts, function.attributes, signature.params.len()));
    faults.add(header.check_call_site_attributes());
    faults.add(header.check_attribute_needs());
    faults.add(header.check_types());
    faults.add(header.check_convention());
    faults.add(header.check_definition());
    faults.add(header.check_attachments());
    faults.add(check_base_query(facts, id, signature));
}

/// The one rule of an intrinsic that holds for its declaration, whether or not anything calls it.
fn check_base_query(facts: &Facts<'_>, id: GlobalId, signature: &FunctionType) -> Check {
    ensure!(
        facts.intrinsic(id).is_none_or(|it| it.name != "llvm.experimental.gc.get.pointer.base")
            || signature.params[..] == [signature.result],
        IntrinsicType,
        "this intrinsic must take one argument of its result's type, but has type {}",
        facts.ty(facts.module.globals[id].ty)
    );
    Ok(())
}

fn not_a_function_type(facts: &Facts<'_>, ty: TypeId) -> Check {
    fail!(FunctionType, "the function has the type {}, which is no function type", facts.ty(ty))
}

/// What a calling convention rules out. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Limits {
    None,
    /// Variable arguments.
    FixedArguments,
    /// A caller's memory: hardware starts the function, so there is no caller's stack.
    NoCallerMemory,
    /// A result.
    NoResult,
}

fn limits(convention: CallingConv) -> Limits {
    use CallingConv as C;
    match convention {
        C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE => {
            Limits::NoResult
        }
        C::AMDGPU_VS | C::AMDGPU_HS | C::AMDGPU_GS | C::AMDGPU_PS | C::AMDGPU_CS => Limits::NoCallerMemory,
        C::FAST | C::COLD | C::INTEL_OCL_BI | C::PTX_KERNEL | C::PTX_DEVICE | C::AMDGPU_GFX_WHOLE_WAVE => {
            Limits::FixedArguments
        }
        _ => Limits::None,
    }
}

struct Header<'a> {
    facts: &'a Facts<'a>,
    id: GlobalId,
    function: &'a Function,
    signature: &'a FunctionType,
}

impl<'a> Header<'a> {
    fn param(&self, index: usize) -> &'a AttrSet {
        self.facts.attributes.of_param(self.function.attributes, index)
    }

    /// The first parameter that has an attribute of this kind.
    fn param_with(&self, kind: AttrKind) -> Option<usize> {
        let attributes = self.facts.attributes;
        attributes[self.function.attributes].params.iter().position(|&set| attributes[set].has(kind))
    }

    fn check_call_site_attributes(&self) -> Check {
        let set = self.facts.function_attributes(self.id);
        ensure!(
            !set.has(AttrKind::Builtin),
            AttributePosition,
            "`builtin` is on the function, but is only for calls"
        );
        let undefines_zt0 = set.string(&self.facts.ctx.names, "aarch64_zt0_undef").is_some();
        ensure!(
            !undefines_zt0,
            AttributePosition,
            "\"aarch64_zt0_undef\" is on the function, but is only for calls"
        );
        if let Some(index) =
            self.param_with(AttrKind::ElementType).filter(|_| self.facts.is_intrinsic(self.id))
        {
            fail!(
                AttributePosition,
                "`elementtype` is on parameter {index} of a declaration, but is only for calls"
            );
        }
        Ok(())
    }

    fn check_attribute_needs(&self) -> Check {
        let is_unnamed = self.facts.module.globals[self.id].unnamed_addr == UnnamedAddr::Global;
        let has_jump_table = self.facts.function_attributes(self.id).has(AttrKind::JumpTable);
        ensure!(
            is_unnamed || !has_jump_table,
            AttributeRequires,
            "`jumptable` is on the function, but needs `unnamed_addr` too"
        );
        let result = self.signature.result;
        if let Some(index @ 0..2) = self.param_with(AttrKind::StructRet).filter(|_| result != TypeId::VOID) {
            fail!(
                AttributeRequires,
                "`sret` is on parameter {index}, so the result must be `void`, not {}",
                self.facts.ty(result)
            );
        }
        Ok(())
    }

    fn check_types(&self) -> Check {
        let facts = self.facts;
        let is_special =
            |ty| matches!(ty, TypeId::METADATA | TypeId::X86_AMX) || facts.of_type(ty).is_token_like;
        let fits = |ty| facts.is_intrinsic(self.id) || !is_special(ty);
        for (index, &ty) in self.signature.params.iter().enumerate() {
            ensure!(
                facts.types.is_first_class(ty),
                FunctionType,
                "parameter {index} has type {}, which no value can have",
                facts.ty(ty)
            );
            ensure!(
                fits(ty),
                FunctionType,
                "parameter {index} has type {}, which only an intrinsic can take",
                facts.ty(ty)
            );
        }
        let result = self.signature.result;
        ensure!(
            fits(result),
            FunctionType,
            "the result has type {}, which only an intrinsic can return",
            facts.ty(result)
        );
        Ok(())
    }

    fn check_convention(&self) -> Check {
        let convention = self.function.convention;
        let (limits, name) = (limits(convention), || convention_name(convention));
        let FunctionType { result, ref params, variadic } = *self.signature;
        ensure!(
            limits < Limits::FixedArguments || !variadic,
            FunctionConvention,
            "a function with {} cannot be variadic",
            name()
        );
        ensure!(
            limits < Limits::NoResult || result == TypeId::VOID,
            FunctionConvention,
            "a function with {} must return `void`, not {}",
            name(),
            self.facts.ty(result)
        );
        if limits >= Limits::NoCallerMemory {
            self.check_no_caller_memory()?;
        }
        if convention == CallingConv::X86_INTR {
            ensure!(
                params.is_empty() || self.param(0).has(AttrKind::ByVal),
                FunctionConvention,
                "with {}, parameter 0 must be `byval`",
                name()
            );
        }
        if convention == CallingConv::AMDGPU_GFX_WHOLE_WAVE {
            let takes_mask = params.first() == Some(&TypeId::I1) && !self.param(0).has(AttrKind::InReg);
            ensure!(
                takes_mask,
                FunctionConvention,
                "with {}, parameter 0 must be an `i1` without `inreg`",
                name()
            );
        }
        Ok(())
    }

    fn check_no_caller_memory(&self) -> Check {
        use AttrKind::*;
        let convention = self.function.convention;
        let is_spir = convention == CallingConv::SPIR_KERNEL;
        let banned: &[AttrKind] =
            if is_spir { &[StructRet] } else { &[StructRet, ByVal, Preallocated, InAlloca] };
        let stack = Some(self.facts.module.data_layout.alloca_address_space());
        for (index, &ty) in self.signature.params.iter().enumerate() {
            let subject = || format!("parameter {index} of type {}", self.facts.ty(ty));
            if let Some(kind) = banned.iter().find(|&&kind| self.param(index).has(kind)) {
                fail!(
                    FunctionConvention,
                    "`{}` is on {}, but {} does not allow it",
                    kind.keyword(),
                    subject(),
                    convention_name(convention)
                );
            }
            let refers_to_stack = self.param(index).has(ByRef) && self.facts.types.address_space(ty) == stack;
            ensure!(
                is_spir || !refers_to_stack,
                FunctionConvention,
                "`byref` is on {}, but with {} it cannot point to the stack",
                subject(),
                convention_name(convention)
            );
        }
        Ok(())
    }

    fn check_definition(&self) -> Check {
        let is_defined = self.facts.module.bodies.is_defined(self.id);
        ensure!(
            !is_defined || !self.facts.is_intrinsic(self.id),
            FunctionBody,
            "names that start with `llvm.` are for intrinsics, which cannot have a body"
        );
        ensure!(
            is_defined || self.function.personality.is_none(),
            FunctionBody,
            "a function without a body cannot have a personality"
        );
        Ok(())
    }

    fn check_attachments(&self) -> Check {
        let facts = self.facts;
        let is_defined = facts.module.bodies.is_defined(self.id);
        let mut previous = None;
        for attachment in &facts.module.globals[self.id].attachments {
            let operands = facts.ctx.metadata.node(attachment.node).refs;
            match attachment.kind {
                MdKind::PROF if !is_defined => {
                    fail!(GlobalMetadata, "a function without a body cannot have `!prof`")
                }
                MdKind::PROF => profile::check_entry_count(facts, operands)?,
                MdKind::KCFI_TYPE => check_kcfi_type(facts, operands)?,
                _ => continue,
            }
            let is_repeated = previous.replace(attachment.kind) == Some(attachment.kind);
            ensure!(
                !is_defined || !is_repeated,
                GlobalMetadata,
                "a function can have only one {}",
                facts.kind_name(attachment.kind)
            );
        }
        Ok(())
    }
}

fn check_kcfi_type(facts: &Facts<'_>, operands: &[Md]) -> Check {
    let fits = matches!(*operands, [hash] if facts.md_int_of(hash, TypeId::I32).is_some());
    ensure!(fits, GlobalMetadata, "`!kcfi_type` must hold one `i32` number");
    Ok(())
}

/// All instances of `llvm.experimental.deoptimize` become calls of one runtime function.
pub fn check_deoptimize_conventions(facts: &Facts<'_>, faults: &mut Faults) {
    let is_instance = |&id: &GlobalId| facts.module.name_of(id).starts_with(b"llvm.experimental.deoptimize.");
    let mut instances = facts.module.globals.functions().filter(is_instance);
    let Some(first) = instances.next() else { return };
    for other in instances {
        faults.add_at(Place::global(other), check_same_convention(facts, first, other));
    }
}

fn check_same_convention(facts: &Facts<'_>, first: GlobalId, other: GlobalId) -> Check {
    let convention = |id| facts.function(id).map(|function| function.convention);
    ensure!(
        convention(first) == convention(other),
        FunctionConvention,
        "this intrinsic must have the same calling convention as {}",
        facts.name(first)
    );
    Ok(())
}
