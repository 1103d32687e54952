//! The records of global variables, functions, aliases, ifuncs and comdats.

use bcforge_bitstream::codes::module::*;
use bcforge_bitstream::codes::value_symtab::{VST_CODE_COMBINED_ENTRY, VST_CODE_ENTRY, VST_CODE_FNENTRY};
use bcforge_bitstream::{BlockHeader, Reader};
use hashbrown::HashMap;

use super::attributes::{lacks_types, with_pointee_types};
use super::records::{Fields, alignment, check_name, each_record, entry, require, unknown};
use super::tables::{FileType, Slot};
use super::types::address_space;
use super::{LATEST_VERSION, LazyModule};
use crate::error::{Error, Result};
use crate::{
    AttrKind, CallingConv, CodeModel, Comdat, ComdatId, DllStorage, Function, GlobalId, GlobalKind, Linkage,
    Name, SelectionKind, ThreadLocal, UnnamedAddr, Variable, Visibility, upgrade,
};

/// The linkage codes from before comdats were explicit. Each implies a comdat of the global's own name.
const IMPLICIT_COMDAT_LINKAGES: [u64; 4] = [1, 4, 10, 11];
const OLD_DLL_IMPORT: u64 = 5;
const OLD_DLL_EXPORT: u64 = 6;

#[derive(Default)]
pub(super) struct GlobalState {
    /// The text of the data layout, until the first global needs it.
    pub(super) layout: String,
    has_layout: bool,
    sections: Vec<Name>,
    collectors: Vec<Name>,
    comdats: Vec<ComdatId>,
    comdat_by_name: HashMap<Name, ComdatId>,
    implicit_comdats: Vec<GlobalId>,
    /// The value numbers of each global's operands, which are read later than the global.
    operands: Vec<(GlobalId, [Option<u64>; 3])>,
}

fn linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        OLD_DLL_IMPORT | OLD_DLL_EXPORT | 15 => Linkage::External,
        13 | 14 => Linkage::Private,
        1 => Linkage::Weak,
        4 => Linkage::LinkOnce,
        10 => Linkage::WeakOdr,
        11 => Linkage::LinkOnceOdr,
        _ => Linkage::from_code(code).ok_or_else(|| unknown("the linkage", code))?,
    })
}

/// A field that counts from 1, with 0 for none.
fn optional_entry<T: Copy>(table: &[T], number: u64, what: &str) -> Result<Option<T>> {
    number.checked_sub(1).map(|index| entry(table, index, what)).transpose()
}

/// An enumeration that older writers left out.
fn optional_code<T: Default>(
    fields: &mut Fields<'_>,
    what: &str,
    from_code: fn(u64) -> Option<T>,
) -> Result<T> {
    if fields.is_empty() { Ok(T::default()) } else { fields.decode(what, from_code) }
}

impl<'a> LazyModule<'a> {
    /// Reads a record about globals. Returns `None` if this is not one.
    pub(super) fn global_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<Option<()>> {
        let names = &mut self.module.ctx.names;
        match code {
            MODULE_CODE_SECTIONNAME => self.globals.sections.push(names.intern(&fields.bytes())),
            MODULE_CODE_GCNAME => self.globals.collectors.push(names.intern(&fields.bytes())),
            MODULE_CODE_COMDAT => self.comdat_record(fields)?,
            MODULE_CODE_GLOBALVAR
            | MODULE_CODE_FUNCTION
            | MODULE_CODE_ALIAS
            | MODULE_CODE_ALIAS_OLD
            | MODULE_CODE_IFUNC => {
                self.settle_layout()?;
                let name =
                    if self.tables.version < LATEST_VERSION { &[] } else { self.strtab_slice(&mut fields)? };
                let id = match code {
                    MODULE_CODE_GLOBALVAR => self.variable_record(fields)?,
                    MODULE_CODE_FUNCTION => self.function_record(fields)?,
                    _ => self.indirect_symbol_record(code, fields)?,
                };
                self.name_global(id, name)?;
                self.module.globals[id].normalise_linkage();
            }
            _ => return Ok(None),
        }
        Ok(Some(()))
    }

    fn settle_layout(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.globals.has_layout, true) {
            let layout =
                upgrade::data_layout(&self.globals.layout, &String::from_utf8_lossy(&self.module.triple));
            self.module.data_layout = layout.parse().map_err(|cause: String| Error::new(cause))?;
        }
        Ok(())
    }

    fn name_global(&mut self, id: GlobalId, name: &[u8]) -> Result<()> {
        self.budget.spend(name.len() as u64).map_err(Error::new)?;
        check_name(name)?;
        self.module.globals.rename(&mut self.module.ctx, id, name);
        Ok(())
    }

    fn comdat_named(&mut self, name: Name) -> ComdatId {
        let new = || self.module.comdats.push(Comdat { name, selection: SelectionKind::Any });
        *self.globals.comdat_by_name.entry(name).or_insert_with(new)
    }

    fn comdat_record(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let has_strtab = self.tables.version >= LATEST_VERSION;
        let name = if has_strtab { self.strtab_slice(&mut fields)? } else { &[] };
        let selection = fields.decode("the selection kind", SelectionKind::from_code)?;
        let name = if has_strtab { name } else { &fields.counted()?.bytes() };
        self.budget.spend(name.len() as u64).map_err(Error::new)?;
        check_name(name)?;
        let name = self.module.ctx.names.intern(name);
        let id = self.comdat_named(name);
        self.module.comdats[id].selection = selection;
        self.globals.comdats.push(id);
        Ok(())
    }

    /// Adds a global and its value number.
    fn add_global(
        &mut self,
        ty: FileType,
        space: u64,
        linkage_code: u64,
        kind: GlobalKind,
    ) -> Result<GlobalId> {
        let id = self.module.globals.add(&mut self.module.ctx, &[], ty.id, address_space(space)?, kind);
        let global = &mut self.module.globals[id];
        global.linkage = linkage(linkage_code)?;
        global.dll_storage = match linkage_code {
            OLD_DLL_IMPORT => DllStorage::Import,
            OLD_DLL_EXPORT => DllStorage::Export,
            _ => DllStorage::Default,
        };
        let pointer = ty.pointed_to_by(self.module.ctx.constants.ty(global.address()));
        self.tables.values.push(Slot { value: global.address().into(), ty: pointer });
        Ok(id)
    }

    /// The value type and the address space, from the pointer type that old records give.
    fn split_pointer(&self, pointer: FileType) -> Result<(FileType, u64)> {
        let types = &self.module.ctx.types;
        Ok((self.tables.types.pointee(types, pointer)?, types.address_space(pointer.id).unwrap_or(0).into()))
    }

    fn alignment_section_visibility(&mut self, id: GlobalId, fields: &mut Fields<'_>) -> Result<()> {
        let global = &mut self.module.globals[id];
        global.align = alignment(fields.next()?)?;
        global.section =
            optional_entry(&self.globals.sections, fields.next()?, "section")?.unwrap_or_default();
        global.visibility = optional_code(fields, "the visibility", Visibility::from_code)?;
        Ok(())
    }

    fn dll_storage_and_comdat(
        &mut self,
        id: GlobalId,
        linkage_code: u64,
        fields: &mut Fields<'_>,
    ) -> Result<()> {
        self.dll_storage(id, fields)?;
        match fields.optional() {
            Some(number) => {
                self.module.globals[id].comdat = optional_entry(&self.globals.comdats, number, "comdat")?
            }
            None if IMPLICIT_COMDAT_LINKAGES.contains(&linkage_code) => {
                self.globals.implicit_comdats.push(id)
            }
            None => {}
        }
        Ok(())
    }

    fn dll_storage(&mut self, id: GlobalId, fields: &mut Fields<'_>) -> Result<()> {
        if !fields.is_empty() {
            self.module.globals[id].dll_storage =
                fields.decode("the DLL storage class", DllStorage::from_code)?;
        }
        Ok(())
    }

    fn partition(&mut self, id: GlobalId, fields: &mut Fields<'_>) -> Result<()> {
        match *fields.0 {
            [_, 0, ref rest @ ..] => fields.0 = rest,
            [_, size, ..] => {
                self.budget.spend(size).map_err(Error::new)?;
                let name = self.strtab_slice(fields)?;
                self.module.globals[id].partition = self.module.ctx.names.intern(name);
            }
            _ => {}
        }
        Ok(())
    }

    fn variable_record(&mut self, mut fields: Fields<'_>) -> Result<GlobalId> {
        let (written, bits) = (self.tables.types.get(fields.next()?)?, fields.next()?);
        let (ty, space) = if bits & 2 != 0 { (written, bits >> 2) } else { self.split_pointer(written)? };
        let (initializer, linkage_code) = (fields.next()?.checked_sub(1), fields.next()?);
        let id = self.add_global(ty, space, linkage_code, GlobalKind::Variable(Variable::default()))?;
        self.module.ctx.types.check_variable(ty.id).map_err(Error::new)?;
        if initializer.is_some() {
            self.check_definable(id)?;
        }
        self.globals.operands.push((id, [initializer, None, None]));
        self.alignment_section_visibility(id, &mut fields)?;
        self.thread_local_and_unnamed_addr(id, &mut fields)?;
        let mut variable = Variable { is_constant: bits & 1 != 0, ..Variable::default() };
        variable.externally_initialized = fields.or_zero() != 0;
        self.dll_storage_and_comdat(id, linkage_code, &mut fields)?;
        variable.attributes =
            self.module.ctx.attributes[self.tables.attribute_list(fields.or_zero())?].function;
        self.module.globals[id].dso_local = fields.or_zero() == 1;
        self.partition(id, &mut fields)?;
        variable.sanitizer = fields.or_zero() as u8 & ((1 << Variable::SANITIZER_KEYWORDS.len()) - 1);
        variable.code_model = match fields.or_zero() {
            0 => None,
            code => Some(CodeModel::from_code(code).ok_or_else(|| unknown("the code model", code))?),
        };
        self.module.globals[id].kind = GlobalKind::Variable(variable);
        Ok(id)
    }

    fn check_definable(&self, id: GlobalId) -> Result<()> {
        require(
            self.module.globals[id].linkage != Linkage::ExternWeak,
            "a definition cannot be `extern_weak`",
        )
    }

    fn thread_local_and_unnamed_addr(&mut self, id: GlobalId, fields: &mut Fields<'_>) -> Result<()> {
        let global = &mut self.module.globals[id];
        global.thread_local = optional_code(fields, "the thread-local model", ThreadLocal::from_code)?;
        global.unnamed_addr = optional_code(fields, "the kind of unnamed_addr", UnnamedAddr::from_code)?;
        Ok(())
    }

    fn function_record(&mut self, mut fields: Fields<'_>) -> Result<GlobalId> {
        /// Where the address space is among the fields.
        const ADDRESS_SPACE: usize = 16;
        let space = fields
            .0
            .get(ADDRESS_SPACE)
            .copied()
            .unwrap_or(self.module.data_layout.program_address_space().into());
        let mut ty = self.tables.types.get(fields.next()?)?;
        if self.module.ctx.types.address_space(ty.id).is_some() {
            ty = self.split_pointer(ty)?.0;
        }
        let convention = fields.decode("the calling convention", CallingConv::from_code)?;
        let (is_declaration, linkage_code) = (fields.next()? != 0, fields.next()?);
        let attributes = self.function_attributes(ty, convention, fields.next()?)?;
        let id = self.add_global(ty, space, linkage_code, GlobalKind::Function(Function::default()))?;
        self.alignment_section_visibility(id, &mut fields)?;
        let gc = optional_entry(&self.globals.collectors, fields.or_zero(), "garbage collector")?
            .unwrap_or_default();
        self.module.globals[id].kind =
            GlobalKind::Function(Function { convention, attributes, gc, ..Function::default() });
        self.module.globals[id].unnamed_addr =
            optional_code(&mut fields, "the kind of unnamed_addr", UnnamedAddr::from_code)?;
        let prologue = fields.or_zero();
        self.dll_storage_and_comdat(id, linkage_code, &mut fields)?;
        let (prefix, personality) = (fields.or_zero(), fields.or_zero());
        self.globals.operands.push((id, [personality, prefix, prologue].map(|number| number.checked_sub(1))));
        self.module.globals[id].dso_local = fields.or_zero() == 1;
        fields.optional();
        self.partition(id, &mut fields)?;
        if !is_declaration {
            self.check_definable(id)?;
            self.module.bodies.promise(id);
            self.definitions.push((id, ty));
        }
        Ok(id)
    }

    fn function_attributes(
        &mut self,
        ty: FileType,
        convention: CallingConv,
        number: u64,
    ) -> Result<crate::AttrListId> {
        let (ctx, types) = (&mut self.module.ctx, &self.tables.types);
        let signature =
            ctx.types.as_function(ty.id).ok_or_else(|| Error::new("a function must have a function type"))?;
        let list = self.tables.attribute_list(number)?;
        // An interrupt handler's frame is passed by value, which once went without saying.
        let is_old_handler = convention == CallingConv::X86_INTR && types.has_typed_pointers;
        if !is_old_handler && !lacks_types(ctx, list) {
            return Ok(list);
        }
        let params: Vec<FileType> =
            (1..).zip(&signature.params).map(|(index, &id)| types.part(ty, index, id)).collect();
        with_pointee_types(ctx, types, list, &params, |index| {
            (is_old_handler && index == 0).then_some(AttrKind::ByVal)
        })
    }

    fn indirect_symbol_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<GlobalId> {
        let written = self.tables.types.get(fields.next()?)?;
        let (ty, space) = if code == MODULE_CODE_ALIAS_OLD {
            self.split_pointer(written)?
        } else {
            (written, fields.next()?)
        };
        let (target, linkage_code) = (fields.next()?, fields.next()?);
        require(ty.id != crate::TypeId::VOID, "an alias or ifunc cannot be of type void")?;
        let stand_in = self.module.ctx.zero(crate::TypeId::PTR);
        let kind =
            if code == MODULE_CODE_IFUNC { GlobalKind::IFunc(stand_in) } else { GlobalKind::Alias(stand_in) };
        let id = self.add_global(ty, space, linkage_code, kind)?;
        self.globals.operands.push((id, [Some(target), None, None]));
        self.module.globals[id].visibility =
            optional_code(&mut fields, "the visibility", Visibility::from_code)?;
        if code != MODULE_CODE_IFUNC {
            self.dll_storage(id, &mut fields)?;
            self.thread_local_and_unnamed_addr(id, &mut fields)?;
        }
        self.module.globals[id].dso_local = fields.or_zero() == 1;
        self.partition(id, &mut fields)?;
        Ok(id)
    }

    /// The names of globals, where files before LLVM 5 have them.
    pub(super) fn old_symbol_table(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        each_record(reader, block, |code, mut fields, _| {
            if code == VST_CODE_COMBINED_ENTRY {
                self.summary.old_guids.push((fields.next()?, fields.next()?));
            }
            if code != VST_CODE_ENTRY && code != VST_CODE_FNENTRY {
                return Ok(());
            }
            let id = self.global_by_number(fields.next()?)?;
            fields.take((code == VST_CODE_FNENTRY).into())?;
            self.name_global(id, &fields.bytes())
        })
    }

    pub(super) fn global_by_number(&self, number: u64) -> Result<GlobalId> {
        let global = self.module.as_global(entry(&self.tables.values, number, "value")?.value);
        global.ok_or_else(|| Error::new(format!("value {number} should be a global")))
    }

    /// Fills in what needed the module's constants and names.
    pub(super) fn finish_globals(&mut self) -> Result<()> {
        self.settle_layout()?;
        for (id, numbers) in std::mem::take(&mut self.globals.operands) {
            let [first, second, third] =
                numbers.map(|number| number.map(|number| self.tables.constant(number)).transpose());
            match (&mut self.module.globals[id].kind, first?) {
                (GlobalKind::Variable(variable), initializer) => variable.initializer = initializer,
                (GlobalKind::Alias(target) | GlobalKind::IFunc(target), given) => {
                    *target = given.unwrap_or(*target)
                }
                (GlobalKind::Function(function), personality) => {
                    (function.personality, function.prefix, function.prologue) =
                        (personality, second?, third?);
                }
            }
        }
        if upgrade::has_comdats(&String::from_utf8_lossy(&self.module.triple)) {
            for id in std::mem::take(&mut self.globals.implicit_comdats) {
                let name = self.module.globals[id].name();
                self.module.globals[id].comdat = (!name.is_empty()).then(|| self.comdat_named(name));
            }
        }
        Ok(())
    }
}
