//! Brings types, constants and attributes from one module's context into another's.

use bcforge_ir::{
    AttrList, AttrListId, AttrSetId, Attribute, ConstId, Constant, GlobalId, Module, Name, NodeId,
    StructType, Type, TypeId, TypeList, UnknownPayload,
};
use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};

/// Each map holds what a handle of `from` has become in `to`.
pub(super) struct Importer<'a> {
    pub from: &'a Module,
    pub to: &'a mut Module,
    pub globals: SecondaryMap<GlobalId, Option<GlobalId>>,
    pub nodes: SecondaryMap<NodeId, Option<NodeId>>,
    types: SecondaryMap<TypeId, Option<TypeId>>,
    constants: SecondaryMap<ConstId, Option<ConstId>>,
    lists: SecondaryMap<AttrListId, Option<AttrListId>>,
    /// The named structures of `to`, by their names without a numeric suffix.
    structures: HashMap<Vec<u8>, Vec<TypeId>>,
    structure_names: HashSet<Name>,
    /// The first thing that went wrong. Importing goes on regardless, so that no other step needs to fail.
    pub failure: Option<String>,
}

/// `name` without a suffix such as `.12`, which only made it unique.
fn stem(name: &[u8]) -> &[u8] {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name[..name.len() - digits].strip_suffix(b".").filter(|_| digits > 0).unwrap_or(name)
}

impl<'a> Importer<'a> {
    pub fn new(from: &'a Module, to: &'a mut Module) -> Importer<'a> {
        let (mut structures, mut structure_names) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for id in to.ctx.types.ids() {
            if let Some(name) = to.ctx.types.as_struct(id).and_then(|structure| structure.name) {
                structures.entry(stem(&to.ctx.names[name]).to_vec()).or_default().push(id);
                structure_names.insert(name);
            }
        }
        let (globals, nodes, types, constants, lists) = Default::default();
        Importer {
            from,
            to,
            globals,
            nodes,
            types,
            constants,
            lists,
            structures,
            structure_names,
            failure: None,
        }
    }

    pub fn fail(&mut self, cause: String) {
        self.failure.get_or_insert(cause);
    }

    pub fn name(&mut self, name: Name) -> Name {
        self.to.ctx.names.intern(&self.from.ctx.names[name])
    }

    pub fn ty(&mut self, id: TypeId) -> TypeId {
        if let Some(known) = self.types[id] {
            return known;
        }
        let mut ty = self.from.ctx.types[id].clone();
        let children: Vec<&mut TypeId> = match &mut ty {
            Type::Array { element, .. } | Type::Vector { element, .. } => vec![element],
            Type::Struct(structure) => structure.fields.iter_mut().collect(),
            Type::Function(function) => function.params.iter_mut().chain([&mut function.result]).collect(),
            Type::Target(target) => target.types.iter_mut().collect(),
            _ => Vec::new(),
        };
        children.into_iter().for_each(|child| *child = self.ty(*child));
        let new = match ty {
            Type::Struct(ref structure @ StructType { name: Some(name), .. }) => {
                self.structure(name, structure)
            }
            _ => self.to.ctx.types.intern(ty),
        };
        self.types[id] = Some(new);
        new
    }

    /// A structure of the same name and fields, or else a new one. An opaque structure matches any fields.
    fn structure(&mut self, name: Name, wanted: &StructType) -> TypeId {
        let (text, ctx) = (&self.from.ctx.names[name], &mut self.to.ctx);
        let namesakes = self.structures.entry(stem(text).to_vec()).or_default();
        let fits = |id: &&TypeId| {
            let known = ctx.types.as_struct(**id).expect("only structures are listed");
            let completes =
                known.opaque && !wanted.fields.iter().any(|&field| contains(&ctx.types, field, **id));
            wanted.opaque
                || completes
                || (!known.opaque && (&known.fields, known.packed) == (&wanted.fields, wanted.packed))
        };
        let id = namesakes.iter().find(fits).copied().unwrap_or_else(|| {
            let (mut unique, mut number) = (ctx.names.intern(text), namesakes.len());
            while !unique.is_empty() && !self.structure_names.insert(unique) {
                unique = ctx.names.intern(&[stem(text), format!(".{number}").as_bytes()].concat());
                number += 1;
            }
            namesakes.push(ctx.types.new_struct(unique));
            namesakes[namesakes.len() - 1]
        });
        if !wanted.opaque {
            ctx.types.set_fields(id, &wanted.fields, wanted.packed);
        }
        id
    }

    pub fn types(&mut self, list: &[TypeId]) -> TypeList {
        list.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub fn constant(&mut self, id: ConstId) -> ConstId {
        if let Some(known) = self.constants[id] {
            return known;
        }
        let mut constant = self.from.ctx.constants[id].clone();
        let operands: Vec<&mut ConstId> = match &mut constant {
            Constant::Aggregate(all) => all.iter_mut().collect(),
            Constant::Binary(_, _, all) | Constant::ExtractElement(all) => all.iter_mut().collect(),
            Constant::InsertElement(all) | Constant::ShuffleVector(all) => all.iter_mut().collect(),
            Constant::PtrAuth(all) => all.iter_mut().collect(),
            Constant::Splat(one)
            | Constant::Cast(_, one)
            | Constant::DsoLocalEquivalent(one)
            | Constant::NoCfi(one) => {
                vec![one]
            }
            Constant::Gep(gep) => {
                gep.source = self.ty(gep.source);
                gep.operands.iter_mut().chain(gep.in_range.iter_mut().flatten()).collect()
            }
            Constant::Global(global) | Constant::BlockAddress(global, _) => {
                *global = self.global(*global);
                Vec::new()
            }
            Constant::InlineAsm(asm) => {
                asm.ty = self.ty(asm.ty);
                Vec::new()
            }
            _ => Vec::new(),
        };
        operands.into_iter().for_each(|operand| *operand = self.constant(*operand));
        let ty = self.ty(self.from.ctx.constants.ty(id));
        let new = self.to.ctx.constants.intern(ty, constant);
        self.constants[id] = Some(new);
        new
    }

    pub fn attribute_set(&mut self, id: AttrSetId) -> AttrSetId {
        let mut items = self.from.ctx.attributes[id].items().to_vec();
        for item in &mut items {
            match item {
                Attribute::Type(_, ty) | Attribute::Unknown(_, UnknownPayload::Type(ty)) => {
                    *ty = self.ty(*ty)
                }
                Attribute::Range(_, start, end)
                | Attribute::Unknown(_, UnknownPayload::Range(start, end)) => {
                    (*start, *end) = (self.constant(*start), self.constant(*end));
                }
                Attribute::String(key, value) => (*key, *value) = (self.name(*key), self.name(*value)),
                _ => {}
            }
        }
        self.to.ctx.attributes.set(&self.to.ctx.names, items)
    }

    pub fn attribute_list(&mut self, id: AttrListId) -> AttrListId {
        if let Some(known) = self.lists[id] {
            return known;
        }
        let old = &self.from.ctx.attributes[id];
        let list = AttrList {
            function: self.attribute_set(old.function),
            result: self.attribute_set(old.result),
            params: old.params.iter().map(|&set| self.attribute_set(set)).collect(),
        };
        let new = self.to.ctx.attributes.list(list);
        self.lists[id] = Some(new);
        new
    }
}

/// Whether `outer` holds the opaque structure `inner`, which must then not get it as a field.
fn contains(types: &bcforge_ir::Types, outer: TypeId, inner: TypeId) -> bool {
    types.contains(outer, |ty| *ty == types[inner])
}
