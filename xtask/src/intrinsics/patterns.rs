//! The types of an intrinsic, from the classes of their records to the patterns of the table.

use serde_json::Value;

use super::{Records, list, look_up, text};
use crate::Result;

/// The last version whose pointers we write with a pointee.
const TYPED_POINTERS: u32 = 14;
/// The first version in which MMX values are vectors.
const MMX_AS_VECTOR: u32 = 20;

/// The classes that derive a type from an overload, and the text around that overload's number.
const DERIVED: &[(&str, (&str, &str))] = &[
    ("LLVMMatchType", ("same", "")),
    ("LLVMExtendedType", ("wider", "")),
    ("LLVMTruncatedType", ("narrower", "")),
    ("LLVMVectorElementType", ("element", "")),
    ("LLVMVectorOfBitcastsToInt", ("bits", "")),
    ("LLVMSubdivide2VectorType", ("split", ":2")),
    ("LLVMSubdivide4VectorType", ("split", ":4")),
    ("LLVMHalfElementsVectorType", ("part", ":2")),
    ("LLVMVectorOfAnyPointersToElt", ("anyptrs", "")),
];

/// The machine value types that are spelt otherwise in the table.
const VALUE_TYPES: &[(&str, &str)] = &[
    ("Any", "any"),
    ("iAny", "anyint"),
    ("fAny", "anyfloat"),
    ("vAny", "anyvector"),
    ("pAny", "anyptr"),
    ("iPTRAny", "anyptr"),
    ("isVoid", "..."),
    ("f16", "half"),
    ("bf16", "bfloat"),
    ("f32", "float"),
    ("f64", "double"),
    ("f128", "fp128"),
    ("ppcf128", "ppc_fp128"),
    ("externref", "ptr:10"),
    ("funcref", "ptr:20"),
    ("x86amx", "x86_amx"),
    ("token", "token"),
    ("MetadataVT", "metadata"),
    ("aarch64svcount", "svcount"),
];

impl Records {
    /// The patterns of the result and of each parameter.
    pub(super) fn patterns(&self, intrinsic: &Value) -> Result<Vec<String>> {
        let [results, params] = ["RetTypes", "ParamTypes"].map(|field| {
            let types = list(&intrinsic[field]).map(|ty| self.follow(ty));
            // LLVM itself leaves WebAssembly's `exnref` out of signatures.
            types
                .filter(|ty| ty["VT"]["def"] != "exnref")
                .map(|ty| self.operand(ty))
                .collect::<Result<Vec<String>>>()
        });
        let is_void = list(&intrinsic["RetTypes"]).next().is_none();
        let result = if is_void { "void".to_owned() } else { results?.join("+") };
        let all: Vec<String> = [result].into_iter().chain(params?).filter(|it| !it.is_empty()).collect();
        Ok(if all.is_empty() { vec!["void".to_owned()] } else { all })
    }

    /// A pattern, and for typed pointers what they point to, unless that is `i8`.
    fn operand(&self, ty: &Value) -> Result<String> {
        let (pattern, number) = (self.pattern(ty)?, &ty["Number"]);
        let pointee = match class(ty) {
            _ if self.version > TYPED_POINTERS => return Ok(pattern),
            "LLVMPointerTo" => format!("same:{number}"),
            "LLVMPointerToElt" | "LLVMVectorOfAnyPointersToElt" => format!("element:{number}"),
            "LLVMPointerType" | "LLVMQualPointerType" | "LLVMAnyPointerType" => {
                self.pattern(self.follow(&ty["ElTy"]))?
            }
            _ if pattern.starts_with("ptr:") => return Err("its pointee cannot be expressed".into()),
            _ => return Ok(pattern),
        };
        Ok(if pointee == "i8" || pointee == "anyint" { pattern } else { format!("{pattern},to={pointee}") })
    }

    fn pattern(&self, ty: &Value) -> Result<String> {
        let number = &ty["Number"];
        if let Some((word, suffix)) = look_up(DERIVED, class(ty)) {
            return Ok(format!("{word}:{number}{suffix}"));
        }
        Ok(match class(ty) {
            "LLVMScalarOrSameVectorWidth" => format!("lanes:{number}:{}", self.lane_type(ty)?),
            "LLVMOneNthElementsVectorType" => format!("part:{number}:{}", last_code(ty)),
            "LLVMPointerTo" | "LLVMPointerToElt" => "ptr:0".to_owned(),
            "LLVMAnyPointerToElt" => "anyptr".to_owned(),
            "LLVMPointerType" | "LLVMQualPointerType" => {
                format!("ptr:{}", ty["AddrSpace"].as_u64().unwrap_or_else(|| address_space(ty)))
            }
            _ => self.value_type(text(&ty["VT"]["def"]))?,
        })
    }

    /// Early versions name the element's value type. Later ones only end their encoding with the element's.
    fn lane_type(&self, ty: &Value) -> Result<String> {
        if let Some(name) = ty["ElTy"]["def"].as_str() {
            return self.value_type(name);
        }
        let is_element = |other: &&Value| list(&other["Sig"]).eq(list(&ty["Sig"]).skip(2));
        self.pattern(self.instances("LLVMType").find(is_element).ok_or("unknown element type")?)
    }

    fn value_type(&self, name: &str) -> Result<String> {
        if let Some(pattern) = look_up(VALUE_TYPES, name) {
            return Ok(pattern.to_owned());
        }
        let (kind, rest) = name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        let (lanes, element) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(0));
        match kind {
            "i" => Ok(name.to_owned()),
            "v" | "nxv" => Ok(format!("{kind}:{lanes}:{}", self.value_type(element)?)),
            _ if name == "x86mmx" && self.version >= MMX_AS_VECTOR => Ok("v:1:i64".to_owned()),
            _ => Err(format!("unknown type {name}").into()),
        }
    }
}

fn class(ty: &Value) -> &str {
    list(&ty["!superclasses"]).last().map_or("", text)
}

/// The last number of a type's encoding, where the argument of its class ends up.
fn last_code(ty: &Value) -> u64 {
    list(&ty["Sig"]).last().and_then(Value::as_u64).unwrap_or(0)
}

/// A pointer into address space 0 is encoded without its number.
fn address_space(ty: &Value) -> u64 {
    if list(&ty["Sig"]).count() > 1 { last_code(ty) } else { 0 }
}
