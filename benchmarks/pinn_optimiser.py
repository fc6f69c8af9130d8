"""What torch's AdamW class would add to a run, beside one training of the PINN with the functional form.

python -m benchmarks.pinn_optimiser
"""

import time

import torch

from cfmodels.models.pinn import Pinn
from tests.cfmodels.markets import job_for, market

if __name__ == "__main__":
    request = job_for(market(132), inputs=("cement", "sand"))
    Pinn().train(request, None)
    start = time.process_time()
    Pinn().train(request, None)
    trained = time.process_time()
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)]).step()
    extra = time.process_time() - trained
    print(f"one training: {trained - start:.2f} s; first use of the class: {extra:.2f} s")
