# Two racks of three ranks, whose switches share one link.
ranks: [g0, g1, g2, g3, g4, g5]
nodes: [{name: sw0}, {name: sw1}]
links:
  - {from: g0, to: sw0, bandwidth: 100 Mb/s}
  - {from: g1, to: sw0, bandwidth: 100 Mb/s}
  - {from: g2, to: sw0, bandwidth: 100 Mb/s}
  - {from: g3, to: sw1, bandwidth: 100 Mb/s}
  - {from: g4, to: sw1, bandwidth: 100 Mb/s}
  - {from: g5, to: sw1, bandwidth: 100 Mb/s}
  - {from: sw0, to: sw1, bandwidth: 50 Mb/s}
