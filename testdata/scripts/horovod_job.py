"""Two ranks of a tiny model under Horovod. Rank 1 is late for every step."""
import time

import horovod.torch as hvd
import torch

hvd.init()
model = torch.nn.Linear(8, 2)
optimizer = hvd.DistributedOptimizer(
    torch.optim.SGD(model.parameters(), lr=0.1), named_parameters=model.named_parameters()
)
for _ in range(8):
    time.sleep(0.03 * hvd.rank())
    optimizer.zero_grad()
    model(torch.randn(4, 8)).sum().backward()
    optimizer.step()
hvd.shutdown()
