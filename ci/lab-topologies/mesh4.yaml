# Every two ranks have a link.
ranks: [g0, g1, g2, g3]
links:
  - {from: g0, to: g1, bandwidth: 20 Mb/s}
  - {from: g0, to: g2, bandwidth: 20 Mb/s}
  - {from: g0, to: g3, bandwidth: 20 Mb/s}
  - {from: g1, to: g2, bandwidth: 20 Mb/s}
  - {from: g1, to: g3, bandwidth: 20 Mb/s}
  - {from: g2, to: g3, bandwidth: 20 Mb/s}
