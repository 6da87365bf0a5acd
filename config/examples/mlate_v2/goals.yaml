# Printable scaffolds with a good response of bone-marrow stem cells, after mlate_v2.yaml has run:
#   samefold suggest results/mlate_v2 config/examples/mlate_v2/goals.yaml --output next.xlsx
goals:
  printability: 3
  cell_response: {min: 4}

fixed:
  Cell Type: bMSCs

vary:
  Cell_Density_(cells/mL): [1000000, 20000000]
  # Temperatures and pressures that living cells bear.
  Syringe_Temperature_(°C): [4, 37]
  Extrusion_Pressure (kPa): [10, 200]
  Nozzle_Diameter_(µm): [200, 840]
