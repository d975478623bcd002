description: changes of membership, each named fault, and a campaign of drawn ones
jobs:
  - name: membership
    scenario: membership
  - name: named
    scenario: faults
  - name: campaign
    campaign: 50
