# Two hosts of three ranks, joined by three slow rails of which one is slower still.
ranks: [g0, g1, g2, g3, g4, g5]
links:
  - {from: g0, to: g1, bandwidth: 100 Mb/s}
  - {from: g0, to: g2, bandwidth: 100 Mb/s}
  - {from: g1, to: g2, bandwidth: 100 Mb/s}
  - {from: g3, to: g4, bandwidth: 100 Mb/s}
  - {from: g3, to: g5, bandwidth: 100 Mb/s}
  - {from: g4, to: g5, bandwidth: 100 Mb/s}
  - {from: g0, to: g3, bandwidth: 20 Mb/s}
  - {from: g1, to: g4, bandwidth: 20 Mb/s}
  - {from: g2, to: g5, bandwidth: 10 Mb/s}
