//! Attributes as values of their own, and their way into and out of a module.

use std::fmt;
use std::str::FromStr;

use bcforge_ir::text::{Formatter, type_to_string};
use bcforge_ir::{
    AttrKind, AttrListId, AttrShape, Attribute as Raw, ConstId, Context, Names, ReadOptions, TypeId,
    UnknownPayload,
};

use super::{Name, Stamp, Type};
use crate::{Error, Module, Result};

/// Where on a function or a call an attribute stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// On the function or the call as a whole.
    Function,
    /// On the result.
    Result,
    /// On the parameter or argument with this number, from 0.
    Parameter(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Position::Function => f.write_str("function"),
            Position::Result => f.write_str("result"),
            Position::Parameter(index) => write!(f, "parameter {index}"),
        }
    }
}

/// One attribute. It is parsed from, and displays as, its spelling in IR text.
///
/// ```
/// use bcforge::ir::Attribute;
///
/// for text in ["cold", "align 16", "memory(argmem: read)", "range(i8 0, 4)", r#""target-cpu"="gfx90a""#] {
///     assert_eq!(text.parse::<Attribute>()?.to_string(), text);
/// }
/// # Ok::<(), bcforge::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attribute(Form);

/// The model's attribute, with its handles replaced by what they stand for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    /// One that has no handles.
    Plain(Raw),
    String {
        key: Box<[u8]>,
        value: Box<[u8]>,
    },
    Typed(Kind, Type),
    /// The bounds are words, from the lowest.
    Range {
        kind: Kind,
        ty: Type,
        bounds: [Box<[u64]>; 2],
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Known(AttrKind),
    /// One from a later LLVM, by its number in bitcode.
    Unknown(u64),
}

/// The name of an attribute from a later LLVM, whose text is `attribute(NUMBER, ...)`.
const UNKNOWN: &str = "attribute";

impl Attribute {
    /// `"key"="value"`, or `"key"` if the value is empty.
    pub fn string(key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Attribute {
        Attribute(Form::String { key: key.as_ref().into(), value: value.as_ref().into() })
    }

    /// One that carries a type, such as `byval` or `sret`. Unlike text, this can have a module's named structure.
    pub fn typed(name: &str, ty: Type) -> Result<Attribute> {
        let kind = AttrKind::from_keyword(name.as_bytes()).filter(|kind| kind.shape() == AttrShape::Type);
        let kind = kind.ok_or_else(|| Error::usage(format_args!("no attribute {name:?} carries a type")))?;
        Ok(Attribute(Form::Typed(Kind::Known(kind), ty)))
    }

    /// The keyword, such as `align`, or the key of a string attribute.
    pub fn name(&self) -> Name<'_> {
        match &self.0 {
            Form::String { key, .. } => Name::new(key),
            _ => Name::new(self.kind().map_or(UNKNOWN, AttrKind::keyword).as_bytes()),
        }
    }

    /// The value of a string attribute, which may be empty.
    pub fn value(&self) -> Option<Name<'_>> {
        if let Form::String { value, .. } = &self.0 { Some(Name::new(value)) } else { None }
    }

    /// The bytes of `align`, `alignstack`, `dereferenceable` or `dereferenceable_or_null`.
    pub fn bytes(&self) -> Option<u64> {
        use AttrKind::{Alignment, Dereferenceable, DereferenceableOrNull, StackAlignment};
        match self.0 {
            Form::Plain(Raw::Int(
                Alignment | StackAlignment | Dereferenceable | DereferenceableOrNull,
                bytes,
            )) => Some(bytes),
            _ => None,
        }
    }

    /// The type that it carries, as `byval` does.
    pub fn ty(&self) -> Option<&Type> {
        if let Form::Typed(_, ty) = &self.0 { Some(ty) } else { None }
    }

    fn kind(&self) -> Option<AttrKind> {
        match self.0 {
            Form::Plain(ref raw) => raw.kind(),
            Form::Typed(Kind::Known(kind), _) | Form::Range { kind: Kind::Known(kind), .. } => Some(kind),
            _ => None,
        }
    }
}

/// Out of a module.
impl Attribute {
    pub(super) fn all_in(
        module: &Module,
        list: AttrListId,
        position: Position,
    ) -> impl Iterator<Item = Attribute> {
        let ctx = &module.model.ctx;
        items(ctx, list, position).iter().map(|raw| Attribute::export(ctx, module.ledger.stamp, raw))
    }

    pub(super) fn find_in(
        module: &Module,
        list: AttrListId,
        position: Position,
        name: &str,
    ) -> Option<Attribute> {
        let ctx = &module.model.ctx;
        let found = items(ctx, list, position).iter().find(|raw| Attribute::is_named(&ctx.names, raw, name));
        found.map(|raw| Attribute::export(ctx, module.ledger.stamp, raw))
    }

    pub(crate) fn is_named(names: &Names, raw: &Raw, name: &str) -> bool {
        match *raw {
            Raw::String(key, _) => names[key] == *name.as_bytes(),
            _ => raw.kind().map_or(UNKNOWN, AttrKind::keyword) == name,
        }
    }

    fn export(ctx: &Context, stamp: Stamp, raw: &Raw) -> Attribute {
        let range = |kind: Kind, bounds: [ConstId; 2]| Form::Range {
            kind,
            ty: Type::export(ctx, stamp, ctx.constants.ty(bounds[0])),
            bounds: bounds.map(|bound| ctx.constants.words(bound).unwrap_or_default().into()),
        };
        Attribute(match *raw {
            Raw::String(key, value) => {
                Form::String { key: ctx.names[key].into(), value: ctx.names[value].into() }
            }
            Raw::Type(kind, ty) => Form::Typed(Kind::Known(kind), Type::export(ctx, stamp, ty)),
            Raw::Unknown(code, UnknownPayload::Type(ty)) => {
                Form::Typed(Kind::Unknown(code), Type::export(ctx, stamp, ty))
            }
            Raw::Range(kind, lower, upper) => range(Kind::Known(kind), [lower, upper]),
            Raw::Unknown(code, UnknownPayload::Range(lower, upper)) => {
                range(Kind::Unknown(code), [lower, upper])
            }
            _ => Form::Plain(raw.clone()),
        })
    }
}

/// Into a module.
impl Attribute {
    /// Interns the attribute, if it can stand in `position` on a value of type `ty`.
    pub(crate) fn import_for(
        &self,
        ctx: &mut Context,
        stamp: Stamp,
        position: Position,
        ty: TypeId,
    ) -> Result<Raw, String> {
        let fits = match position {
            Position::Function => AttrKind::fits_function,
            Position::Result => AttrKind::fits_result,
            Position::Parameter(_) => AttrKind::fits_param,
        };
        if !self.kind().is_none_or(fits) {
            return Err(format!("`{self}` cannot stand on the {position}"));
        }
        let raw = self.import(ctx, stamp)?;
        if position != Position::Function && !raw.fits_type(ctx, ty) {
            return Err(format!(
                "`{self}` does not suit the {position}, of type `{}`",
                type_to_string(ctx, ty)
            ));
        }
        Ok(raw)
    }

    fn import(&self, ctx: &mut Context, stamp: Stamp) -> Result<Raw, String> {
        Ok(match &self.0 {
            Form::Plain(raw) => raw.clone(),
            Form::String { key, value } => Raw::String(ctx.names.intern(key), ctx.names.intern(value)),
            Form::Typed(Kind::Known(kind), ty) => Raw::Type(*kind, ty.import(ctx, stamp)?),
            Form::Typed(Kind::Unknown(code), ty) => {
                Raw::Unknown(*code, UnknownPayload::Type(ty.import(ctx, stamp)?))
            }
            Form::Range { kind, ty, bounds } => {
                let ty = ty.import(ctx, stamp)?;
                let [lower, upper] = bounds.each_ref().map(|words| ctx.int_from_words(ty, words));
                match *kind {
                    Kind::Known(kind) => Raw::Range(kind, lower, upper),
                    Kind::Unknown(code) => Raw::Unknown(code, UnknownPayload::Range(lower, upper)),
                }
            }
        })
    }
}

fn items(ctx: &Context, list: AttrListId, position: Position) -> &[Raw] {
    let set = match position {
        Position::Function => ctx.attributes.of_function(list),
        Position::Result => ctx.attributes.of_result(list),
        Position::Parameter(index) => ctx.attributes.of_param(list, index),
    };
    set.items()
}

impl FromStr for Attribute {
    type Err = Error;

    /// The parser takes any attribute on a parameter, and leaves it to the verifier to mind the position.
    fn from_str(text: &str) -> Result<Attribute> {
        let refusal = || {
            Error::usage(format_args!(
                "{text:?} is not one attribute, such as `cold`, `align 8` or `\"key\"=\"value\"`"
            ))
        };
        let declaration = format!("declare void @f(ptr {text}\n)");
        let model =
            bcforge_ir::read(declaration.as_bytes(), &ReadOptions::default()).map_err(|_| refusal())?;
        let function =
            model.globals.ids().find_map(|id| model.globals[id].as_function()).ok_or_else(refusal)?;
        match items(&model.ctx, function.attributes, Position::Parameter(0)) {
            [only]
                if model.globals.count() == 1
                    && model.ctx.attributes[function.attributes].params.len() == 1 =>
            {
                Ok(Attribute::export(&model.ctx, Stamp::new(), only))
            }
            _ => Err(refusal()),
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Typed(Kind::Known(kind), ty) => write!(f, "{}({ty})", kind.keyword()),
            Form::Typed(Kind::Unknown(code), ty) => write!(f, "{UNKNOWN}({code}, type {ty})"),
            // The rest depend on no module, so the printer can have them in an empty one.
            _ => {
                let mut model = bcforge_ir::Module::default();
                let raw = self.import(&mut model.ctx, Stamp::new()).map_err(|_| fmt::Error)?;
                f.write_str(&Formatter::new(&model).attribute(&raw))
            }
        }
    }
}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attribute({self})")
    }
}
