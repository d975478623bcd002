case: matched/allreduce/np2/f32/sum/n7/witness
jobs:
  - {name: patched, mpi: patched}
  - {name: gpus, nccl: libnccl.so.2, devices: [0, 0], share-device: true}
