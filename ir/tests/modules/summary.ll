; ModuleID = '<stdin>'
source_filename = "summary"

@table = constant [1 x ptr] [ptr @work]

@spare = alias void (ptr), ptr @work

define internal void @work(ptr %p) {
  ret void
}

declare void @helper(ptr)

^0 = module: (path: "<stdin>", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "work", summaries: (function: (module: ^0, flags: (linkage: internal, visibility: default, notEligibleToImport: 0, live: 1, dsoLocal: 1, canAutoHide: 0, importType: definition), insts: 9, funcFlags: (readNone: 0, readOnly: 0, noRecurse: 0, returnDoesNotAlias: 0, noInline: 0, alwaysInline: 0, noUnwind: 1, mayThrow: 0, hasUnknownCall: 0, mustBeUnreachable: 0), calls: ((callee: ^4, hotness: hot, tail: 1)), typeIdInfo: (typeTests: (77), typeCheckedLoadConstVCalls: ((vFuncId: (guid: 78, offset: 8), args: (1, 2)))), allocs: ((versions: (none), memProf: ((type: cold, stackIds: (5, 6)), (type: notcold, stackIds: (5))))), callsites: ((callee: ^4, clones: (0), stackIds: (6))), params: ((param: 0, offset: [0, 7], calls: ((callee: ^4, param: 0, offset: [-4, 3])))), refs: (readonly ^3)))) ; guid = 5479570678955888693
^2 = gv: (name: "spare", summaries: (alias: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), aliasee: ^1))) ; guid = 6462716257187584828
^3 = gv: (name: "table", summaries: (variable: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), varFlags: (readonly: 1, writeonly: 0, constant: 1, vcall_visibility: 1), vTableFuncs: ((virtFunc: ^1, offset: 0)), refs: (^1)))) ; guid = 8539373648025336234
^4 = gv: (name: "helper") ; guid = 13097714543182145021
^5 = typeidCompatibleVTable: (name: "Worker", summary: ((offset: 0, ^3))) ; guid = 5419552409950744418
^6 = blockcount: 3
