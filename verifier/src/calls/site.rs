//! The view of a call.

use bcforge_ir::{
    AttrKind, AttrListId, AttrSet, Call, CallOperands, Constant, FunctionType, GlobalId, InlineAsm, Value,
};

use crate::body::Site;
use crate::constants::stripped_global;
use crate::intrinsics;

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub site: Site<'a>,
    pub details: Call,
    pub signature: &'a FunctionType,
    pub parts: CallOperands<'a>,
    pub args: &'a [Value],
    /// The function that the callee operand names, through any casts and whatever its type.
    pub named: Option<GlobalId>,
    /// The function that is called directly, with its own type. Only its attributes apply to the call.
    pub callee: Option<GlobalId>,
    /// The attributes of `callee`.
    pub declared: AttrListId,
}

impl<'a> CallSite<'a> {
    /// `None` if the instruction is no call, or its type is no function type.
    #[inline]
    pub fn new(site: &Site<'a>) -> Option<Self> {
        let (facts, details) = (site.facts, site.op.as_call()?);
        let signature = site.types.as_function(details.ty)?;
        let parts = site.func.body.call_operands(site.id);
        let direct = facts.module.as_global(parts.callee);
        let named = direct
            .or_else(|| stripped_global(facts, parts.callee.as_const()?))
            .filter(|&id| facts.function(id).is_some());
        let callee = named.filter(|&id| direct.is_some() && facts.module.globals[id].ty == details.ty);
        let declared = callee
            .and_then(|id| facts.function(id))
            .map_or(AttrListId::EMPTY, |function| function.attributes);
        Some(Self { site: *site, details, signature, parts, args: parts.args, named, callee, declared })
    }

    /// The call that gives a value, if it is one of the intrinsic `name`.
    pub fn source_of(&self, value: Value, name: &str) -> Option<Self> {
        Self::new(&self.site.func.definition(value)?).filter(|source| source.intrinsic_name() == name)
    }

    /// The name of the intrinsic that is called, without suffixes; otherwise empty.
    pub fn intrinsic_name(&self) -> &'static str {
        self.callee
            .and_then(|callee| self.site.facts.intrinsic(callee))
            .map_or("", |declaration| declaration.name)
    }

    pub fn is_statepoint(&self) -> bool {
        self.intrinsic_name() == intrinsics::STATEPOINT
    }

    /// Whether this calls an intrinsic that neither unwinds nor becomes a real call.
    pub fn is_inert_intrinsic(&self) -> bool {
        let is_intrinsic = self.named.is_some_and(|callee| self.site.facts.is_intrinsic(callee));
        is_intrinsic && self.has(AttrKind::NoUnwind) && !intrinsics::becomes_a_call(self.intrinsic_name())
    }

    #[inline]
    pub fn inline_asm(&self) -> Option<&'a InlineAsm> {
        match &self.site.facts.ctx.constants[self.parts.callee.as_const()?] {
            Constant::InlineAsm(asm) => Some(asm),
            _ => None,
        }
    }

    /// Whether the call or its callee has a function attribute.
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        [self.details.attributes, self.declared]
            .iter()
            .any(|&list| self.site.facts.attributes.of_function(list).has(kind))
    }

    /// The attributes that the call itself puts on an argument.
    pub fn own_attributes(&self, index: usize) -> &'a AttrSet {
        self.site.facts.attributes.of_param(self.details.attributes, index)
    }

    /// The call's attributes for an argument, then the callee's.
    pub fn all_attributes(&self, index: usize) -> [&'a AttrSet; 2] {
        [self.own_attributes(index), self.site.facts.attributes.of_param(self.declared, index)]
    }

    pub fn argument_has(&self, index: usize, kind: AttrKind) -> bool {
        self.all_attributes(index).iter().any(|set| set.has(kind))
    }

    /// The tag and the inputs of each operand bundle.
    #[inline]
    pub fn bundles(&self) -> impl Iterator<Item = (&'a [u8], &'a [Value])> + use<'a> {
        let names = &self.site.facts.ctx.names;
        self.parts.bundles().map(move |(tag, inputs)| (&names[tag], inputs))
    }

    /// The inputs of the first bundle with this tag.
    #[inline]
    pub fn bundle(&self, tag: &[u8]) -> Option<&'a [Value]> {
        self.bundles().find(|&(found, _)| found == tag).map(|(_, inputs)| inputs)
    }

    /// The call's type beside the callee's, for a message.
    pub fn both_types(&self) -> String {
        let facts = self.site.facts;
        let declared = self
            .named
            .map(|id| format!(", and {} has type {}", facts.name(id), facts.ty(facts.module.globals[id].ty)));
        format!("the call has type {}{}", facts.ty(self.details.ty), declared.unwrap_or_default())
    }
}
