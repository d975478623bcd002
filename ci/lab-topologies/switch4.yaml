# One switch, to which one rank has a slow link.
ranks: [g0, g1, g2, g3]
nodes: [{name: sw}]
links:
  - {from: g0, to: sw, bandwidth: 30 Mb/s}
  - {from: g1, to: sw, bandwidth: 60 Mb/s}
  - {from: g2, to: sw, bandwidth: 60 Mb/s}
  - {from: g3, to: sw, bandwidth: 60 Mb/s}
