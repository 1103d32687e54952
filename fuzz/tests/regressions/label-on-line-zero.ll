!n = !{!0}
!0 = !DILabel(scope: !1, name: "l", file: null, line: 0)
!1 = distinct !DISubprogram(spFlags: 0)
