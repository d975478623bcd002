# A ring with one slow link.
ranks: [g0, g1, g2, g3, g4]
links:
  - {from: g0, to: g1, bandwidth: 50 Mb/s}
  - {from: g1, to: g2, bandwidth: 50 Mb/s}
  - {from: g2, to: g3, bandwidth: 50 Mb/s}
  - {from: g3, to: g4, bandwidth: 50 Mb/s}
  - {from: g4, to: g0, bandwidth: 20 Mb/s}
