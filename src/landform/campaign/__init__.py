"""Jobs whose runs are made elsewhere: in a laboratory, on a queue, or under a licence."""

from landform.campaign.campaign import Campaign
from landform.campaign.telling import Told

__all__ = ["Campaign", "Told"]
